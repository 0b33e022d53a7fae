# The speech that the shipped models learn from, for local/prepare_corpora.py. A folder lies below --sources, or is
# absolute: point an entry at all of LibriSpeech or Common Voice to learn from more.

# English
librispeech: {reader: librispeech, folder: librispeech}
cv_english_labelled: {reader: common_voice, folder: cv_english}
cv_english_transcribed: {reader: common_voice, folder: cv_english, part: unlabelled}  # Whisper gives these their text
speechocean762: {reader: speechocean762, folder: speechocean762, part: train}
an4: {reader: an4, folder: an4, part: train}

# Other languages
common_voice: {reader: common_voice, folder: common_voice}
cv_persian: {reader: common_voice, folder: cv_persian, part: unrejected}
upper_sorbian: {reader: upper_sorbian, folder: upper_sorbian}
kerstin: {reader: rhasspy, folder: kerstin}
nathalie: {reader: rhasspy, folder: nathalie}
flemishguy: {reader: rhasspy, folder: flemishguy}
festvox_ru: {reader: festvox, folder: festvox_ru, language: ru}
arabic_commands: {reader: arabic_commands, folder: arabic_commands, part: train}
