#!/usr/bin/env bash
# Frame classification of articulatory features, after Næss, Livescu and Prabhavalkar (2011).
#
#   run.sh [--corpus demo|stp|timit|datadir|textgrid] [--data PATH]
#          [--stage N] [--stop-stage N] [--work-dir DIR] [--conf-dir DIR] [--systems "NAME ..."]
#          [--nj N] [--cmd CMD] [--device cpu|cuda] [--kaldi true]
#          [--table YAML] [--tier NAME] [--alphabet auto|arpabet|ipa] [--lexicon FILE]
#
# With no options it runs the demo corpus. Results go to WORK/exp/CORPUS. docs/stp.md has the details.
# shellcheck disable=SC2034
set -euo pipefail

recipe=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
corpus=demo corpora="demo stp timit datadir textgrid"
tier=phones alphabet=auto options="tier alphabet"
table='' lexicon='' path_options="table lexicon"
system_table=stp.yaml
# shellcheck source=utils/recipe.sh
. "$recipe/utils/recipe.sh"

case $corpus in
  demo | stp) rate=8000 ;;
  *) rate=16000 ;;
esac
prepare=("${jobs[@]}" ${table:+--table "$table"})

if stage 0 "prepare the corpus"; then
  case $corpus in
    demo) "$local/prepare_datadir.py" "${prepare[@]}" --rate "$rate" "$link/sentences" "$sets" ;;
    stp) "$local/prepare_stp.py" "${prepare[@]}" "$link" "$sets" ;;
    timit) "$local/prepare_timit.py" "${prepare[@]}" "$link" "$sets" ;;
    datadir) "$local/prepare_datadir.py" "${prepare[@]}" --alphabet "$alphabet" "$link" "$sets" ;;
    textgrid) "$local/prepare_textgrid.py" "${prepare[@]}" --alphabet "$alphabet" --tier "$tier" "$link" "$sets" ;;
  esac
fi

if stage 1 "MFCCs with CMVN and deltas, on 1 and 9 frames"; then
  configured mfcc "$steps/make_feats.py" --rate "$rate" "$sets" "$exp/mfcc"
  "$steps/process_feats.py" --deltas "$sets" "$exp/mfcc" "$exp/feats_1"
  "$steps/process_feats.py" --deltas --splice 4 "$sets" "$exp/mfcc" "$exp/feats_9"
fi

if stage 2 "label the frames"; then
  timed=$sets
  if [ ! -f "$sets/train/phones.ctm" ]; then
    [[ -n $lexicon || ! -f $link/lexicon.txt ]] || lexicon=$link/lexicon.txt
    timed=$exp/alignment
    configured align "$steps/align_flat_start.py" --device "$device" ${lexicon:+--lexicon "$lexicon"} \
      ${table:+--table "$table"} --sets "train dev test" "$sets" "$exp/mfcc" "$timed"
  fi
  "$steps/make_labels.py" ${table:+--table "$table"} "$timed" "$exp/mfcc" "$exp/labels"
fi

if stage 3 "chance and the MLPs"; then
  if needed chance; then
    "$steps/run_chance.py" "$exp/labels" "$exp/chance"
  fi
  for frames in 1 9; do
    if needed mlp_$frames; then
      train mlp "$steps/train_mlp.py" "$exp/feats_$frames" "$exp/labels" "$exp/mlp_$frames"
    fi
  done
fi

# knn NAME TRANSFORM [OPTIONS] LABELS FEATS...: one search gives NAME, joint_NAME and weighted_NAME.
knn() {
  needed "$1" || return 0
  configured knn "$steps/run_knn.py" --device "$device" --name "$1" --transform "$2" "${@:3}" "$exp/knn/$1"
}

if stage 4 "nearest neighbours"; then
  knn knn_1_raw raw "$exp/labels" "$exp/feats_1"
  knn knn_9_raw raw "$exp/labels" "$exp/feats_9"
  knn knn_9_pca pca "$exp/labels" "$exp/feats_9"
  knn knn_9_lda lda "$exp/labels" "$exp/feats_9"
  knn knn_9_jointlda joint-lda "$exp/labels" "$exp/feats_9"
  on_mlp_posteriors=(--tuning-feats "$exp/mlp_9/tuning" "$exp/labels" "$exp/mlp_9/final")
  knn knn_9_mlpp posteriors "${on_mlp_posteriors[@]}"
  knn knn_9_own_mlpp own-posteriors "${on_mlp_posteriors[@]}"
  knn knn_9_log_mlpp log-posteriors "${on_mlp_posteriors[@]}"
  knn knn_1_mfcc_mlpp posteriors "${on_mlp_posteriors[@]}" "$exp/feats_1"
  knn knn_9_mfcc_mlpp posteriors "${on_mlp_posteriors[@]}" "$exp/feats_9"
fi

if needed kaldi_nnet && stage 5 "Kaldi's frame classifiers"; then
  configured kaldi "$local/kaldi_frames.py" "$exp/feats_9" "$exp/labels" "$exp/kaldi_nnet"
fi

if needed fast && stage 6 "the sequence network, from scratch"; then
  configured fbank "$steps/make_feats.py" --rate "$rate" "$sets" "$exp/fbank"
  train fast "$steps/train_frame_network.py" "$exp/fbank" "$exp/labels" "$exp/fast"
  knn knn_fast posteriors --tuning-feats "$exp/fast/posteriors" "$exp/labels" "$exp/fast/posteriors"
fi

if needed accurate && stage 7 "the sequence network, on pretrained encoders"; then
  networks=()
  for file in "$conf_dir"/encoder*.yaml; do
    name=$(basename "$file" .yaml)
    networks+=("$exp/networks/$name")
    configured "$name" "$steps/make_encoder_feats.py" --device "$device" "$sets" "$exp/$name"
    train accurate "$steps/train_frame_network.py" "$exp/$name" "$exp/labels" "$exp/networks/$name"
  done
  "$steps/average_frame_networks.py" "$exp/labels" "${networks[@]}" "$exp/accurate"
fi

if stage 8 "score"; then
  if [ "$corpus" = stp ]; then
    report_options+=(--published "$local/published.tsv" --notes "$recipe/method.md")
  fi
  "$steps/score_frames.py" "${report_options[@]}" --command "egs/stp/$quoted_call" \
    "$exp/labels" "${system_folders[@]}" "$exp/score"
  publish_results
fi
