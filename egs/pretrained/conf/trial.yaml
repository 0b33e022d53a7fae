# A short run, for comparing composed heads with a plain softmax. A second run adds plain.yaml.
epochs: 1
epoch_frames: 3000000
batch_frames: 4096
learning_rate: 0.003
network: {dropout: 0}
weights: {cv_english_labelled: 1, common_voice: 1, librispeech: 0, cv_english_transcribed: 0, speechocean762: 0, an4: 0,
  cv_persian: 0, upper_sorbian: 0, arabic_commands: 0, festvox_ru: 0, kerstin: 0, nathalie: 0, flemishguy: 0}
