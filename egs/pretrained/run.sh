#!/usr/bin/env bash
# Trains the English model that ships in the package.
#
#   run.sh --data PATH --sources DIR [--sound-font FILE] [--install true] [--stage N] [--stop-stage N]
#          [--work-dir DIR] [--conf-dir DIR] [--nj N] [--cmd CMD] [--device cpu|cuda]
#
# PATH is laid out as for egs/phonebook/run.sh --corpus open; its dev words tune the decoder. DIR holds what the speech
# detector learns from and what rejection is tuned on; docs/model-card.md lists its folders. The model goes to
# WORK/exp/open/english and, with --install true, replaces afr/pretrained/english.
# shellcheck disable=SC2034
set -euo pipefail

recipe=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
corpus=open corpora=open
install=false options=install
sources='' sound_font=/usr/share/sounds/sf2/FluidR3_GM.sf2 path_options="sources sound_font"
# shellcheck source=utils/recipe.sh
. "$recipe/utils/recipe.sh"
[ -n "$sources" ] || usage_error "--sources is needed"
cmudict=$AFR_ROOT/afr/language/english/data/cmudict.dict.gz

if stage 0 "prepare the corpus at 16 kHz, with stress in the lexicon"; then
  "$local/prepare_words.py" "${jobs[@]}" --rate 16000 --lexicon "$cmudict" open "$link" "$sets"
fi

if stage 1 "features"; then
  configured mfcc "$steps/make_feats.py" --sets train "$sets" "$exp/mfcc"
  "$steps/process_feats.py" "$sets" "$exp/mfcc" "$exp/mfcc_cmn"
  configured fbank "$steps/make_feats.py" --sets train "$sets" "$exp/fbank"
  "$steps/perturb_data.py" --rate 16000 "$sets/dev" "$exp/rough_dev"
fi

if stage 2 "align from a flat start"; then
  configured align "$steps/align_flat_start.py" --device "$device" --lexicon "$sets/lexicon.txt" \
    "$sets" "$exp/mfcc_cmn" "$exp/alignment"
fi

if stage 3 "train the networks"; then
  for name in network deep mild; do
    configured $name "$steps/train_word_network.py" --device "$device" "$exp/fbank" "$exp/alignment" "$exp/$name"
  done
fi

if stage 4 "train the letter-to-sound model"; then
  configured speller "$steps/train_speller.py" --device "$device" "$cmudict" "$exp/speller"
fi

if stage 5 "train the speech detector"; then
  "$local/prepare_sounds.py" "$link/mini_librispeech" "$sources" "$sound_font" data/$corpus/sounds
  for kind in speech other; do
    configured fbank "$steps/make_feats.py" data/$corpus/sounds/$kind "$exp/${kind}_fbank"
  done
  "$steps/label_speech.py" "${jobs[@]}" "$exp/network" "$exp/speech_fbank" "$exp/speech_labels"
  configured detector "$steps/train_speech_detector.py" "$exp"/{speech_fbank,speech_labels,other_fbank,detector}
fi

if stage 6 "tune the decoder and its rejection"; then
  commands=data/$corpus/commands
  "$local/prepare_commands.py" "$sources/speech_commands" "$sets/vocabulary.txt" $commands
  configured decoder "$steps/tune_decoder.py" --dev "$sets/dev" --dev "$exp/rough_dev" \
    --voices $commands/dev $commands/lexicon.txt --detector "$exp/detector" --alignment "$exp/alignment/train" \
    "$sets/vocabulary.txt" "$exp"/{mild,deep,network} "$exp/english"
fi

if [ "$install" = true ] && stage 7 "install the model in the package"; then
  english=$AFR_ROOT/afr/language/english/data
  cp -R "$exp/english"/* "$AFR_ROOT/afr/pretrained/english"
  cp "$exp/speller"/{g2p.json,trunk.onnx,heads.npz} "$english/g2p"
  cut -d ' ' -f 2- "$sets/train/text" | tr ' ' '\n' | LC_ALL=C sort | uniq -c | LC_ALL=C sort -s -k 1,1nr |
    awk '{print $2}' >"$english/common_words.txt"
fi

if stage 8 "measure the model on other voices and untidy input"; then
  "$local/prepare_timit.py" "${jobs[@]}" --rate 16000 "$link/timit_sample" data/$corpus/timit
  "$local/prepare_stp.py" "${jobs[@]}" "$link/stp-train-ws96-i.tar.gz" data/$corpus/stp
  "$local/evaluate_model.py" "${jobs[@]}" --command "egs/pretrained/$quoted_call" --notes "$recipe/method.md" \
    --speech data/$corpus/timit --speech data/$corpus/stp/test --rhymes "$link/rhyme" \
    "$exp/english" data/$corpus/commands "$sources/esc10" "$exp/evaluation"
  [ "$install" = false ] || cp "$exp/evaluation/RESULTS.md" "$recipe"
  cat "$exp/evaluation/RESULTS.md"
fi
