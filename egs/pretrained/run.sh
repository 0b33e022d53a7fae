#!/usr/bin/env bash
# Trains the models that ship in the package: english, universal and accurate.
#
#   run.sh --data PATH --sources DIR [--sound-font FILE] [--realign "SET ..."] [--install true] [--stage N]
#          [--stop-stage N] [--work-dir DIR] [--conf-dir DIR] [--nj N] [--cmd CMD] [--device cpu|cuda]
#
# PATH is laid out as for egs/phonebook/run.sh --corpus open. DIR holds the corpora that conf/corpora.yaml lists, and
# the sets to tune and measure on; docs/model-card.md names its folders. The models go to WORK/exp/open and, with
# --install true, replace those in afr/pretrained. --realign names the sets that an English network aligns worst.
# shellcheck disable=SC2034
set -euo pipefail

recipe=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
corpus=open corpora=open
install=false options="install realign"
realign="common_voice speechocean762 upper_sorbian cv_persian arabic_commands"
sources='' sound_font=/usr/share/sounds/sf2/FluidR3_GM.sf2 path_options="sources sound_font"
# shellcheck source=utils/recipe.sh
. "$recipe/utils/recipe.sh"
[ -n "$sources" ] || usage_error "--sources is needed"
cmudict=$AFR_ROOT/afr/language/english/data/cmudict.dict.gz
prepared=data/$corpus/evaluation
sets=$prepared/sets

# compose NAME ALIGNMENT [OPTIONS...]: trains a network with the shared settings and then NAME's, in $into or NAME.
compose() {
  configured composed "$steps/train_composed_network.py" --config "$conf_dir/$1.yaml" --device "$device" \
    --noises "$exp/noise_fbank" "${@:3}" "$exp/speech_fbank" "$exp/$2" "$exp/${into:-$1}"
}

# tune_in_english NAME MOST NETWORKS...: tunes conf/NAME_decoder.yaml on MOST recordings from each set.
tune_in_english() {
  configured "$1_decoder" "$steps/tune_decoder.py" "${tuning[@]}" --most "$2" --dev "$sets/dev" --dev "$exp/rough_dev" \
    --dev "$prepared/children/dev" --dev "$prepared/commands/whole/dev" \
    --voices "$prepared/commands/dev" "$prepared/commands/lexicon.txt" "$exp/dev_lexicon.txt" "${@:3}" "$exp/decoders/$1"
}

tune_in_others() {
  local own=$prepared/languages
  configured "$1_decoder" "$steps/tune_decoder.py" "${tuning[@]}" --most "$2" --language mul --dev "$own/dev" \
    --voices "$own/voices" "$own/lexicon.txt" "$own/lexicon.txt" "${@:3}" "$exp/decoders/$1"
}

# measure MODEL PART MEASURES [OPTIONS...]
measure() {
  local model=$exp/$1 out=$exp/evaluation/${1##*/}_$2
  "$local/evaluate_model.py" "${jobs[@]}" --measures "$3" "${@:4}" "$model" "$link" "$prepared" "$out"
  runs+=("$out")
}

if stage 0 "prepare the corpora, and transcribe the English that has no text"; then
  "$local/prepare_words.py" "${jobs[@]}" --rate 16000 --lexicon "$cmudict" open "$link" "$sets"
  for list in corpora other_corpora; do
    "$local/prepare_corpora.py" "$conf_dir/$list.yaml" "$sources" "data/$corpus/$list"
  done
  "$steps/transcribe.py" "${jobs[@]}" --device "$device" "data/$corpus/corpora" "data/$corpus/speech"
fi

if stage 1 "features"; then
  configured mfcc "$steps/make_feats.py" --sets train "$sets" "$exp/mfcc"
  "$steps/process_feats.py" "$sets" "$exp/mfcc" "$exp/mfcc_cmn"
  configured fbank "$steps/make_feats.py" --sets train "$sets" "$exp/fbank"
  configured fbank "$steps/make_feats.py" "data/$corpus/speech" "$exp/speech_fbank"
  configured fbank "$steps/make_feats.py" "data/$corpus/other_corpora/noises" "$exp/noise_fbank"
fi

if stage 2 "train three networks on English alone, from a flat start"; then
  configured align "$steps/align_flat_start.py" --device "$device" --lexicon "$sets/lexicon.txt" \
    "$sets" "$exp/mfcc_cmn" "$exp/alignment"
  for name in seed deep_seed mild_seed; do
    configured $name "$steps/train_word_network.py" --device "$device" "$exp/fbank" "$exp/alignment" "$exp/$name"
  done
fi

if stage 3 "align every language with the seed, and some again with a first composed network"; then
  configured realign "$steps/align_with_network.py" \
    "$exp/seed" "data/$corpus/speech" "$exp"/{speech_fbank,first_alignment}
  compose first first_alignment --start-from "$exp/seed"
  configured realign "$steps/align_with_network.py" --sets "$realign" --rest-from "$exp/first_alignment" \
    "$exp/first" "data/$corpus/speech" "$exp"/{speech_fbank,second_alignment}
fi

if stage 4 "train the networks"; then
  compose network second_alignment --start-from "$exp/first"
  for name in deep mild; do
    compose $name second_alignment --start-from "$exp/${name}_seed"
  done
  compose whisper first_alignment
  # Two short runs show what composing is worth.
  into=trial/composed_network/network compose trial first_alignment --start-from "$exp/seed"
  into=trial/plain_network/network compose trial first_alignment --start-from "$exp/seed" --config "$conf_dir/plain.yaml"
fi

if stage 5 "train the letter-to-sound model"; then
  configured speller "$steps/train_speller.py" --device "$device" "$cmudict" "$exp/speller"
fi

if stage 6 "train the speech detector"; then
  "$local/prepare_sounds.py" "$link/mini_librispeech" "$sources" "$sound_font" "data/$corpus/sounds"
  for kind in speech other; do
    configured fbank "$steps/make_feats.py" "data/$corpus/sounds/$kind" "$exp/detector_${kind}_fbank"
  done
  "$steps/label_speech.py" "${jobs[@]}" "$exp"/{seed,detector_speech_fbank,speech_labels}
  configured detector "$steps/train_speech_detector.py" \
    "$exp"/{detector_speech_fbank,speech_labels,detector_other_fbank,detector}
fi

if stage 7 "prepare the sets to tune and measure on"; then
  "$steps/perturb_data.py" --rate 16000 "$sets/dev" "$exp/rough_dev"
  "$local/prepare_commands.py" --noises "$sources/esc10" "$sources/speech_commands" "$sets/vocabulary.txt" \
    "$prepared/commands"
  "$local/prepare_children.py" "${jobs[@]}" --model "$exp/seed" "$sources/speechocean762" "$sets/vocabulary.txt" \
    "$prepared/children"
  "$local/prepare_accents.py" "$sources/kde" "$sets/vocabulary.txt" "$prepared/accents"
  "$local/prepare_languages.py" --noises "$prepared/commands/dev" "$link/languages" "$prepared/languages"
  "$local/prepare_arabic.py" "$sources/arabic_commands" "$prepared/languages/lexicon.txt" "$prepared/arabic"
  "$local/prepare_timit.py" "${jobs[@]}" --rate 16000 "$link/timit_sample" "$prepared/timit"
  "$local/prepare_stp.py" "${jobs[@]}" "$link/stp-train-ws96-i.tar.gz" "$prepared/stp"
  "$local/prepare_sentences.py" "$sources"/{speechocean762,mboshi} "$prepared/sentences"
fi

if stage 8 "tune the decoders, and fit the models' other parts"; then
  tuning=(--detector "$exp/detector" --alignment "$exp/second_alignment")
  tuning+=(--noises "data/$corpus/other_corpora/tuning_noises")
  awk '!seen[$0]++' "$sets/vocabulary.txt" "$prepared"/{children,commands}/lexicon.txt >"$exp/dev_lexicon.txt"
  tune_in_english english 500 "$exp"/{mild,deep,network}
  tune_in_others universal 500 "$exp"/{deep,network}
  tune_in_english accurate 200 "$exp"/{network,whisper}
  tune_in_others accurate_others 200 "$exp"/{network,whisper}
  for name in composed plain; do
    trial=$exp/trial/${name}_network/network
    configured trial_decoder "$steps/tune_decoder.py" --most 60 --dev "$sets/dev" "$sets/vocabulary.txt" "$trial" \
      "$exp/trial/${name}_english"
    configured trial_decoder "$steps/tune_decoder.py" --most 60 --language mul --dev "$prepared/languages/dev" \
      "$prepared/languages/lexicon.txt" "$trial" "$exp/trial/${name}_others"
    "$steps/join_models.py" "$exp/trial/$name"_{english,others} "$exp/trial/$name"
  done
  "$steps/calibrate_diagnosis.py" "${jobs[@]}" --dev "$sets/dev" --dev "$exp/rough_dev" --dev "$prepared/children/dev" \
    --dev "$prepared/timit/train" --voices "$prepared/commands/dev" --languages "$prepared"/languages/{dev,lexicon.txt} \
    "$exp"/decoders/{english,universal} "$exp/diagnosis"
  "$local/tune_boundaries.py" "${jobs[@]}" "$exp"/decoders/{english,universal} "$link" "$prepared" "$exp/boundaries"
  speech=data/$corpus/speech
  "$steps/tune_spotter.py" "${jobs[@]}" --speech en "$speech/cv_english_labelled" \
    --speech en "$prepared/sentences/learners/dev" --speech en "$prepared/commands/whole/dev" --speech en "$sets/dev" \
    --speech ipa "$prepared/sentences/mboshi/dev" --speech ipa "$prepared/languages/dev" \
    --speech fr "$speech/common_voice" --speech tr "$speech/common_voice" \
    "$exp"/decoders/{english,universal} "$exp/spotter"
  "$steps/train_nasality.py" --network "$exp/network" --network "$exp/whisper" \
    --sets "librispeech cv_english_labelled cv_english_transcribed speechocean762 an4 common_voice cv_persian" \
    "$exp"/{speech_fbank,second_alignment,nasality}
  "$steps/join_models.py" --part "$exp/nasality" \
    --part "$exp/spotter" --part "$exp/boundaries" --part "$exp/diagnosis" \
    "$exp"/decoders/{english,universal} "$exp/english"
  "$steps/join_models.py" "$exp"/decoders/{accurate,accurate_others} "$exp/accurate"
fi

if [ "$install" = true ] && stage 9 "install the models in the package"; then
  for model in english accurate; do
    rm -rf "${AFR_ROOT:?}/afr/pretrained/$model"
    mkdir "$AFR_ROOT/afr/pretrained/$model"
    cp -R "$exp/$model"/* "$AFR_ROOT/afr/pretrained/$model"
  done
  english=$AFR_ROOT/afr/language/english/data
  cp "$exp/speller"/{g2p.json,trunk.onnx,heads.npz} "$english/g2p"
  cut -d ' ' -f 2- "$sets/train/text" | tr ' ' '\n' | LC_ALL=C sort | uniq -c | LC_ALL=C sort -s -k 1,1nr |
    awk '{print $2}' >"$english/common_words.txt"
fi

if stage 10 "measure the models"; then
  runs=()
  measure english main "words_* languages_* timit_* switchboard_*"
  measure english no_prior "words_*" --no-prior --name "no prior"
  measure english diagnosis "diagnosis_*" --most 300
  measure english rhymes diagnosis_rhyme
  measure english conversations "conversations_*" --most 200
  measure english voice "voicing_* nasality_*"
  measure english rejection "rejection_*" --most 300
  measure english untidy "untidy_*" --most 9
  measure accurate main "words_* languages_* timit_*" --most 400
  measure accurate voice "voicing_* nasality_*" --most 200
  measure accurate rejection "rejection_commands rejection_languages" --most 100
  for name in composed plain; do
    measure "trial/$name" main "words_open words_commands languages_words languages_features" --most 600
  done
  "$local/report_evaluation.py" --command "egs/pretrained/$quoted_call" --notes "$recipe/method.md" "${runs[@]}" \
    "$exp/report"
  [ "$install" = false ] || cp "$exp/report/RESULTS.md" "$recipe"
  cat "$exp/report/RESULTS.md"
fi
