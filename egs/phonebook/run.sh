#!/usr/bin/env bash
# Isolated words from manner and place landmarks, after Tang, Seneff and Zue (2003).
#
#   run.sh [--corpus demo|open|ldc|datadir] [--data PATH]
#          [--stage N] [--stop-stage N] [--work-dir DIR] [--conf-dir DIR] [--systems "NAME ..."]
#          [--nj N] [--cmd CMD] [--device cpu|cuda] [--kaldi true] [--table YAML] [--lexicon FILE]
#
# With no options it runs the demo corpus. Results go to WORK/exp/CORPUS. docs/phonebook.md has the details.
# shellcheck disable=SC2034
set -euo pipefail

recipe=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
corpus=demo corpora="demo open ldc datadir"
table='' lexicon='' path_options="table lexicon"
small_systems="phone manner_transitions place_transitions transitions_fused"
large_systems="phone manner place early intermediate late one_pass two_stage two_stage_early
  two_stage_intermediate two_stage_late three_stage"
fast_systems="fast_exhaustive fast_one_pass fast_one_network fast"
frame_systems="af_mlp af_knn"
kaldi_systems="kaldi_mono kaldi_tri1 kaldi_tri2b kaldi_tri3b kaldi_tri3b_wide kaldi_nnet"
all_systems="$small_systems $large_systems $fast_systems accurate $frame_systems open_vocabulary $kaldi_systems"
# shellcheck source=utils/recipe.sh
. "$recipe/utils/recipe.sh"

if [ -z "$systems" ]; then
  systems="$small_systems $large_systems $fast_systems open_vocabulary"
  [ -n "$table" ] || systems+=" $frame_systems"
  [[ $corpus == demo || -n $table ]] || systems+=" accurate"
fi
[ "$kaldi" = false ] || wanted 'kaldi_*' || systems+=" $kaldi_systems"
compute=(--device "$device")
three_networks=(--dev "$exp/rough_dev" --alignment "$exp/alignment/train" "$exp"/networks/{mild,deep,fast})
decodes=()
scoring=()

# chosen NAMES: prints those of the names that are to be run.
chosen() {
  for name in $1; do ! wanted "$name" || echo "$name"; done | xargs
}

# decode DECODER TASK NAMES [OPTIONS...]
decode() {
  [ -n "$(chosen "$3")" ] || return 0
  local out=$exp/decode/${1##*/}_$2
  decodes+=("$out")
  "$steps/decode_words.py" "${jobs[@]}" --task "$2" --systems "$(chosen "$3")" "${@:4}" "$1" "$sets" "$out"
}

# align SET ALIGNMENT
align() {
  configured align "$steps/align_flat_start.py" "${compute[@]}" ${table:+--table "$table"} \
    --lexicon "$sets/lexicon.txt" --sets "$1" "$sets" "$exp/mfcc_cmn" "$2"
}

# tune NAME ARGUMENTS...: tunes conf/NAME_decoder.yaml on dev.
tune() {
  configured "$1_decoder" "$steps/tune_decoder.py" --dev "$sets/dev" "$sets/vocabulary.txt" "${@:2}"
}

if stage 0 "prepare the corpus and its lexicons"; then
  "$local/prepare_words.py" "${jobs[@]}" ${table:+--table "$table"} ${lexicon:+--lexicon "$lexicon"} \
    "$corpus" "$link" "$sets"
fi

if stage 1 "features"; then
  configured mfcc "$steps/make_feats.py" --sets "train train_small" "$sets" "$exp/mfcc"
  "$steps/process_feats.py" "$sets" "$exp/mfcc" "$exp/mfcc_cmn"
  configured fbank "$steps/make_feats.py" --sets "train train_small" "$sets" "$exp/fbank"
  "$steps/perturb_data.py" "$sets/dev" "$exp/rough_dev"
fi

if wanted '[!k]*' && stage 2 "align from a flat start"; then
  align train "$exp/alignment"
fi

if [ -n "$(chosen "$small_systems $large_systems")" ]; then
  small=$exp/paper
  if stage 3 "train and tune the paper's landmark models"; then
    configured paper "$steps/train_word_network.py" "${compute[@]}" "$exp/fbank" "$exp/alignment" "$exp/networks/paper"
    tune paper "$exp/networks/paper" "$exp/paper"
    if [ -d "$sets/train_small" ]; then # PhoneBook's small task has its own training set.
      small=$exp/small/paper
      align train_small "$exp/small/alignment"
      configured paper "$steps/train_word_network.py" "${compute[@]}" --set train_small \
        "$exp/fbank" "$exp/small/alignment" "$exp/small/networks/paper"
      tune paper "$exp/small/networks/paper" "$small"
    fi
  fi
  if stage 4 "decode with the paper's systems"; then
    decode "$small" small "$small_systems" --sets "dev test"
    decode "$exp/paper" large "$large_systems"
  fi
fi

if wanted 'kaldi_*' && stage 5 "train and decode with Kaldi"; then
  configured kaldi "$local/kaldi_train.py" lang "$sets" "$exp/kaldi/lang"
  previous=lang
  for kind in mono tri1 tri2b tri3b nnet; do
    configured kaldi "$local/kaldi_train.py" --lang "$exp/kaldi/lang" "$kind" "$exp/kaldi/$previous" "$exp/kaldi/$kind"
    previous=$kind
    [[ $(chosen "$kaldi_systems") =~ $kind(_wide)?$ ]] && break # No later kind is wanted.
  done
  for system in $(chosen "$kaldi_systems"); do
    kind=${system#kaldi_} beam=13
    [[ $kind != *_wide ]] || kind=${kind%_wide} beam=20
    decodes+=("$exp/decode/$system")
    "$local/kaldi_decode.py" "${jobs[@]}" --lang "$exp/kaldi/lang" --beam $beam "$kind" "$exp/kaldi/$kind" \
      "$sets" "$exp/decode/$system"
  done
fi

if wanted 'fast*' accurate open_vocabulary && stage 6 "fast: three networks from scratch"; then
  for name in fast deep mild; do
    [ $name = fast ] || wanted 'fast*' accurate || continue
    configured $name "$steps/train_word_network.py" "${compute[@]}" "$exp/fbank" "$exp/alignment" "$exp/networks/$name"
  done
  ! wanted 'fast*' || tune fast "${three_networks[@]}" "$exp/fast"
  decode "$exp/fast" large "$fast_systems"
  [ "$corpus" = demo ] || decode "$exp/fast" all "fast_one_pass fast" --sets test
fi

if wanted accurate && stage 7 "accurate: pretrained models on the close calls"; then
  tune accurate "${three_networks[@]}" "$exp/accurate"
  decode "$exp/accurate" large accurate
  scoring+=(--pretrained "$exp/accurate")
fi

if wanted open_vocabulary && stage 8 "open vocabulary"; then
  configured subwords "$steps/train_subwords.py" "$sets" "$exp/subwords"
  decodes+=("$exp/decode/subwords")
  configured subwords "$steps/decode_subwords.py" --lexicon "$sets/vocabulary.txt" --sets "dev test rhyme" \
    "$exp/networks/fast" "$exp/subwords" "$sets" "$exp/decode/subwords"
  if [ -d "$link/timit_sample" ]; then
    "$local/prepare_timit.py" "${jobs[@]}" "$link/timit_sample" "data/$corpus/timit"
    decodes+=("$exp/decode/subwords_timit")
    configured subwords "$steps/decode_subwords.py" --pool timit_sample \
      "$exp/networks/fast" "$exp/subwords" "data/$corpus/timit" "$exp/decode/subwords_timit"
  fi
fi

if wanted 'af_*' && stage 9 "the first paper's classifiers as the decoder's scores"; then
  frames=$exp/frames
  "$local/frame_sets.py" "$exp/alignment/train" "$sets" "$frames/sets"
  configured mfcc "$steps/make_feats.py" "$frames/sets" "$frames/mfcc"
  "$steps/process_feats.py" --deltas --splice 4 "$frames/sets" "$frames/mfcc" "$frames/feats_9"
  "$steps/make_labels.py" --silence "$frames/sets" "$frames/mfcc" "$frames/labels"
  configured mlp "$steps/train_mlp.py" "${compute[@]}" "$frames/feats_9" "$frames/labels" "$frames/mlp_9"
  for model in mlp:0 knn:200; do
    "$steps/make_decoder_posteriors.py" "${jobs[@]}" "${compute[@]}" --neighbours "${model#*:}" \
      "$frames/labels" "$frames/mlp_9/final" "$frames/${model%:*}"
  done
  tune frames "$frames/mlp" "$frames/knn" "$frames/af"
  decode "$frames/af" large "$frame_systems" --posteriors "$frames/mlp" --posteriors "$frames/knn"
fi

if stage 10 "score"; then
  [ "$corpus" = demo ] || scoring+=(--published "$local/published.tsv")
  [ "$corpus" != open ] || scoring+=(--notes "$recipe/method.md")
  "$steps/score_words.py" --corpus "$corpus" --command "egs/phonebook/$quoted_call" ${scoring[@]+"${scoring[@]}"} \
    "$sets" "${decodes[@]}" "$exp/score"
  publish_results
fi
