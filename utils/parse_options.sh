# shellcheck shell=bash
# Source this file to turn `--my-name value` into the variable my_name, which must be listed in $options.
# `--config FILE` is sourced first, so the command line wins. `--help` prints the script's opening comment.

usage_error() {
  echo "$(basename "$0"): error: $1; see --help" >&2
  exit 2
}

for ((position = 1; position <= $#; position++)); do
  case ${!position} in
    -h | --help)
      sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
      exit 0
      ;;
    --config)
      position=$((position + 1))
      [ -f "${!position:-}" ] || usage_error "--config needs a file of name=value lines"
      # shellcheck disable=SC1090
      . <(sed $'1s/^\xef\xbb\xbf//; s/\r$//' "${!position}")
      ;;
  esac
done

while [ $# -gt 0 ]; do
  name=${1#--}
  name=${name//-/_}
  [[ $1 != --*=* ]] || usage_error "write '${1%%=*} ${1#*=}', with a space"
  [[ $1 == --* && $name =~ ^[a-z_]+$ && " config ${options:?} " == *" $name "* ]] || usage_error "unknown option '$1'"
  [[ $# -ge 2 && -n $2 ]] || usage_error "$1 needs a value"
  if [[ ${!name:-} =~ ^(true|false)$ && ! $2 =~ ^(true|false)$ ]]; then
    usage_error "$1 takes true or false"
  fi
  printf -v "$name" %s "$2"
  shift 2
done
