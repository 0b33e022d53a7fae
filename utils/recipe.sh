# shellcheck shell=bash disable=SC2034
# What every run.sh shares: the common options, the work directory, stages and settings.
# Set $recipe (the script's folder), $corpus and the names in $options and $path_options, then source this file.
# A recipe that has systems to choose among also sets $system_table, the name of its file in local/systems.

data=
stage=
stop_stage=99
work_dir=${recipe:?}
conf_dir=
systems=
nj=$(getconf _NPROCESSORS_ONLN)
device=cpu
kaldi=false
cmd=run.py
# shellcheck disable=SC1091
. "$recipe/cmd.sh"

options="corpus data stage stop_stage work_dir conf_dir systems nj cmd device kaldi ${options:-} ${path_options:-}"
for name in $options; do
  printf -v "default_$name" %s "${!name:-}"
done
# shellcheck source=utils/parse_options.sh
. "$recipe/utils/parse_options.sh"
[[ $stage$stop_stage$nj =~ ^[0-9]+$ && $nj -ge 1 ]] || usage_error "--stage, --stop-stage and --nj take whole numbers"
[[ $device =~ ^(cpu|cuda)$ ]] || usage_error "--device takes cpu or cuda"
[[ " ${corpora:?} " == *" ${corpus:?} "* ]] || usage_error "--corpus takes one of: $corpora"
[[ $corpus != demo || -z $data ]] || usage_error "--data needs --corpus, one of: $corpora"
[[ -z $systems || -n ${system_table:-} ]] || usage_error "this recipe has no systems to choose among"
systems=${systems//,/ }

# The call as reports quote it: every option that can change a result, without the user's folders.
quoted_call=run.sh
for name in $options; do
  default=default_$name value=${!name:-}
  [[ $value != "${!default}" && ! $name =~ ^(data|stage|stop_stage|work_dir|nj|cmd)$ ]] || continue
  [[ " conf_dir ${path_options:-} " != *" $name "* ]] || value=$(basename -- "$value")
  [[ $value =~ ^[[:alnum:]_.-]+$ ]] || value="'${value//\'/\'\\\'\'}'"
  quoted_call+=" --${name//_/-} $value"
  [ "$name" != corpus ] || quoted_call+=" --data DATA"
done

die() {
  echo "$(basename "$0"): error: $1" >&2
  exit 1
}

for name in data conf_dir ${path_options:-}; do
  [[ -z ${!name} || -e ${!name} ]] || die "${!name}: does not exist; correct --${name//_/-}"
  [[ -z ${!name} || ${!name} == /* ]] || printf -v "$name" %s "$PWD/${!name}"
done
conf_dir=${conf_dir:-$recipe/conf}
[[ $cmd == /* || ${cmd%% *} != */* || ! -e ${cmd%% *} ]] || cmd=$(printf %q "$PWD")/$cmd

# shellcheck source=path.sh
. "$recipe/path.sh"
steps=$AFR_ROOT/steps
local=$AFR_ROOT/local
jobs=(--nj "$nj" --cmd "$cmd")
[ "$corpus" != demo ] || data=${demo_data:-$local/demo}
system_folders=()
if [ -n "${system_table:-}" ]; then
  plan=$(python3 "$AFR_ROOT/utils/plan_systems.py" --systems="$systems" --kaldi "$kaldi" \
    --conditions "$corpus ${table:+own_table}" --exp-dir "exp/$corpus" "$local/systems/$system_table")
  eval "$plan"
fi
[ "$kaldi" = false ] || python3 -m local.kaldi.programs

# Steps see the corpus through the link DATA, so logs hold no user's path and later runs need no --data.
link=data/$corpus/DATA
[[ -n $data || -e $work_dir/$link ]] || usage_error "--corpus $corpus needs --data"
mkdir -p -- "$work_dir/data/$corpus" "$work_dir/exp/$corpus"
export AFR_START_DIR=$PWD
AFR_RECIPES="${AFR_RECIPES:-} $(uname -n):$$" # Steps end if this script is killed.
export AFR_RECIPES
cd -- "$work_dir" || exit 1
exec 9>"exp/$corpus/.lock"
python3 -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX | fcntl.LOCK_NB)' 2>/dev/null ||
  die "another run is using $PWD/exp/$corpus; wait for it, stop it, or give another --work-dir"
[[ -z $data || $data -ef $link ]] || ln -sfn -- "$data" "$link"
sets=data/$corpus/sets
exp=exp/$corpus
report_options=(--corpus "$corpus")

# stage NUMBER TITLE: succeeds unless the stage lies beyond --stop-stage. Steps before --stage are only checked,
# those in it always run, and later ones run if something changed.
stage() {
  [ "$1" -le "$stop_stage" ] || return 1
  export AFR_STAGE=$1 AFR_STEP_MODE=auto
  if [ "$1" -lt "${stage:-0}" ]; then
    AFR_STEP_MODE=check
    return
  fi
  [ "$1" != "$stage" ] || AFR_STEP_MODE=force
  echo "$(date +%T) Stage $1: $2" >&2
}

# users_of NAME: prints the chosen systems that need a system or a part.
users_of() {
  local variable=users_of_$1
  echo "${!variable}"
}

# needed NAME: succeeds if there are any. A name that the table lacks stops the recipe.
needed() {
  local variable=users_of_$1
  [ -n "${!variable}" ]
}

# configured NAME STEP ARGUMENTS...: runs a step with conf/NAME.yaml, overridden by conf/CORPUS/NAME.yaml if it exists.
configured() {
  local files=(--config "$conf_dir/$1.yaml")
  [ ! -f "$conf_dir/$corpus/$1.yaml" ] || files+=(--config "$conf_dir/$corpus/$1.yaml")
  "$2" "${files[@]}" "${jobs[@]}" "${@:3}"
}

# train NAME STEP ARGUMENTS... OUT: runs a configured training step, and has the report plot its curves.
train() {
  configured "$1" "$2" --device "$device" "${@:3}"
  local out=${!#}
  [ ! -f "$out/curves.tsv" ] || report_options+=(--curves "$out/curves.tsv")
}

# Put the scores where users look for them, and show the summary.
publish_results() {
  local file
  for file in results.tsv report.html RESULTS.md; do
    cp "$exp/score/$file" "$exp/.$file" && mv "$exp/.$file" "$exp/$file"
  done
  cat "$exp/score/summary.txt"
  echo "See $PWD/$exp/report.html and results.tsv."
}
