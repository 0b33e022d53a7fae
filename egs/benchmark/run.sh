#!/usr/bin/env bash
# Times every feature beside its peer. Run it on an idle Linux machine that has Kaldi.
#
#   run.sh [--corpus demo|open] [--data PATH] [--stage N] [--stop-stage N] [--work-dir DIR]
#          [--stp-dir DIR] [--phonebook-dir DIR] [--phonet PYTHON] [--sources DIR] [--pretrained-dir DIR]
#
# PATH is laid out as for egs/phonebook/run.sh --corpus open, and also holds stp-train-ws96-i.tar.gz. The two
# DIR options name the recipes' work directories, whose models are trained only if they are missing. The table goes to
# WORK/exp/CORPUS/table/benchmark.md, and for the open corpus to docs/benchmark.md.
#
# With --sources, as for egs/pretrained, stage 5 also times grammars, keywords, streams and adaptation, on the sets that
# that recipe prepared in --pretrained-dir. Its table goes to docs/benchmark-applications.md.
# shellcheck disable=SC2034
set -euo pipefail

recipe=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
corpus=demo corpora="demo open"
stp_dir=$recipe/../stp phonebook_dir=$recipe/../phonebook phonet='' sources='' pretrained_dir=$recipe/../pretrained
path_options="stp_dir phonebook_dir phonet sources pretrained_dir"
# shellcheck source=utils/recipe.sh
. "$recipe/utils/recipe.sh"
python3 -m local.kaldi.programs

frame_exp=$stp_dir/exp/demo word_exp=$phonebook_dir/exp/$corpus frame_corpus=() word_corpus=()
if [ "$corpus" = open ]; then
  frame_exp=$stp_dir/exp/stp
  frame_corpus=(--corpus stp --data "$PWD/$link/stp-train-ws96-i.tar.gz")
  word_corpus=(--corpus open --data "$PWD/$link")
fi

if stage 0 "the peers, the corpus at 16 kHz, and the recipes' models"; then
  bash "$AFR_ROOT/utils/setup_env.sh" dev
  "$local/prepare_words.py" "${jobs[@]}" --rate 16000 "$corpus" "$link" "$sets"
  [ -d "$frame_exp/mlp_9" ] ||
    "$recipe/../stp/run.sh" "${frame_corpus[@]}" --work-dir "$stp_dir" --systems mlp_9 --stop-stage 3
  [[ -d $word_exp/fast && -d $word_exp/accurate && -d $word_exp/kaldi/tri3b ]] ||
    "$recipe/../phonebook/run.sh" "${word_corpus[@]}" --work-dir "$phonebook_dir" \
      --systems "fast accurate kaldi_tri3b" --stop-stage 7
fi

number=0
for group in classifiers recipes commands; do
  if stage $((++number)) "time the $group"; then
    "$local/run_benchmark.py" --timit "$link/timit_sample" --phonet "$phonet" "$group" "$sets" \
      "$frame_exp" "$word_exp" "$phonebook_dir/$sets" "$exp/$group"
  fi
done

if stage 4 "write the table"; then
  "$local/report_benchmark.py" --command "egs/benchmark/$quoted_call" --notes "$recipe/method.md" \
    "$exp"/{commands,recipes,classifiers} "$exp/table"
  [ "$corpus" != open ] || cp "$exp/table/benchmark.md" "$AFR_ROOT/docs/benchmark.md"
  cat "$exp/table/benchmark.md"
fi

if [ -n "$sources" ] && stage 5 "time what applications call"; then
  for group in grammars keywords live adaptation; do
    "$local/run_benchmark.py" --sources "$sources" --prepared "$pretrained_dir/data/open/evaluation" "$group" "$sets" \
      "$frame_exp" "$word_exp" "$phonebook_dir/$sets" "$exp/$group"
  done
  "$local/report_benchmark.py" --command "egs/benchmark/$quoted_call" --notes "$recipe/applications.md" \
    --title "Grammars, keywords, streams and adaptation beside the peers" "$exp"/{grammars,keywords,live,adaptation} \
    "$exp/applications"
  cp "$exp/applications/benchmark.md" "$AFR_ROOT/docs/benchmark-applications.md"
  cat "$exp/applications/benchmark.md"
fi
