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
system_table=phonebook.yaml
# shellcheck source=utils/recipe.sh
. "$recipe/utils/recipe.sh"

three_networks=(--dev "$exp/rough_dev" --alignment "$exp/alignment/train" --aligner fast "$exp"/networks/{mild,deep,fast})
decodes=()

# decode DECODER TASK PART [OPTIONS...]: decodes with the chosen systems that need the part.
decode() {
  needed "$3" || return 0
  local out
  out=$exp/decode/$(basename "$1")_$2
  decodes+=("$out")
  "$steps/decode_words.py" "${jobs[@]}" --task "$2" --systems "$(users_of "$3")" "${@:4}" "$1" "$sets" "$out"
}

# kaldi_train KIND PREVIOUS
kaldi_train() {
  needed "$1" || return 0
  configured kaldi "$local/kaldi_train.py" --lang "$exp/kaldi/lang" "$1" "$exp/kaldi/$2" "$exp/kaldi/$1"
}

# kaldi_decode SYSTEM KIND BEAM
kaldi_decode() {
  needed "$1" || return 0
  decodes+=("$exp/decode/$1")
  "$local/kaldi_decode.py" "${jobs[@]}" --lang "$exp/kaldi/lang" --beam "$3" "$2" "$exp/kaldi/$2" "$sets" "$exp/decode/$1"
}

# align SET ALIGNMENT
align() {
  configured align "$steps/align_flat_start.py" --device "$device" ${table:+--table "$table"} \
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

if needed alignment && stage 2 "align from a flat start"; then
  align train "$exp/alignment"
fi

if needed paper_decoder; then
  small=$exp/paper
  if stage 3 "train and tune the paper's landmark models"; then
    train paper "$steps/train_word_network.py" "$exp/fbank" "$exp/alignment" "$exp/networks/paper"
    tune paper "$exp/networks/paper" "$exp/paper"
    if [ -d "$sets/train_small" ]; then # PhoneBook's small task has its own training set.
      small=$exp/small/paper
      align train_small "$exp/small/alignment"
      train paper "$steps/train_word_network.py" --set train_small \
        "$exp/fbank" "$exp/small/alignment" "$exp/small/networks/paper"
      tune paper "$exp/small/networks/paper" "$small"
    fi
  fi
  if stage 4 "decode with the paper's systems"; then
    decode "$small" small paper_small_task --sets "dev test"
    decode "$exp/paper" large paper_large_task
  fi
fi

if needed lang && stage 5 "train and decode with Kaldi"; then
  configured kaldi "$local/kaldi_train.py" lang "$sets" "$exp/kaldi/lang"
  kaldi_train mono lang
  kaldi_train tri1 mono
  kaldi_train tri2b tri1
  kaldi_train tri3b tri2b
  kaldi_train nnet tri3b
  kaldi_decode kaldi_mono mono 13
  kaldi_decode kaldi_tri1 tri1 13
  kaldi_decode kaldi_tri2b tri2b 13
  kaldi_decode kaldi_tri3b tri3b 13
  kaldi_decode kaldi_tri3b_wide tri3b 20
  kaldi_decode kaldi_nnet nnet 13
fi

if needed first_network && stage 6 "fast: three networks from scratch"; then
  train fast "$steps/train_word_network.py" "$exp/fbank" "$exp/alignment" "$exp/networks/fast"
  if needed rescoring_networks; then
    train deep "$steps/train_word_network.py" "$exp/fbank" "$exp/alignment" "$exp/networks/deep"
    train mild "$steps/train_word_network.py" "$exp/fbank" "$exp/alignment" "$exp/networks/mild"
  fi
  if needed fast_decoder; then
    tune fast "${three_networks[@]}" "$exp/fast"
    decode "$exp/fast" large fast_decoder
    [ "$corpus" = demo ] || decode "$exp/fast" all whole_lexicon_task --sets test
  fi
fi

if needed accurate && stage 7 "accurate: pretrained rescorers on the close calls"; then
  tune accurate "${three_networks[@]}" "$exp/accurate"
  decode "$exp/accurate" large accurate
  report_options+=(--pretrained "$exp/accurate")
fi

if needed open_vocabulary && stage 8 "open vocabulary"; then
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

if needed frame_classifiers && stage 9 "the first paper's classifiers as the decoder's scores"; then
  frames=$exp/frames
  "$local/frame_sets.py" "$exp/alignment/train" "$sets" "$frames/sets"
  configured mfcc "$steps/make_feats.py" "$frames/sets" "$frames/mfcc"
  "$steps/process_feats.py" --deltas --splice 4 "$frames/sets" "$frames/mfcc" "$frames/feats_9"
  "$steps/make_labels.py" --silence "$frames/sets" "$frames/mfcc" "$frames/labels"
  train mlp "$steps/train_mlp.py" "$frames/feats_9" "$frames/labels" "$frames/mlp_9"
  convert=("$steps/make_decoder_posteriors.py" "${jobs[@]}" --device "$device")
  "${convert[@]}" "$frames/labels" "$frames/mlp_9/final" "$frames/mlp"
  "${convert[@]}" --neighbours 200 "$frames/labels" "$frames/mlp_9/final" "$frames/knn"
  tune frames "$frames/mlp" "$frames/knn" "$frames/af"
  decode "$frames/af" large frame_classifiers --posteriors "$frames/mlp" --posteriors "$frames/knn"
fi

if stage 10 "score"; then
  [ "$corpus" = demo ] || report_options+=(--published "$local/published.tsv")
  [ "$corpus" != open ] || report_options+=(--notes "$recipe/method.md")
  "$steps/score_words.py" "${report_options[@]}" --command "egs/phonebook/$quoted_call" \
    "$sets" "${decodes[@]}" "$exp/score"
  publish_results
fi
