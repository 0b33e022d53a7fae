# What the composed networks share. Over half of the excerpts are English, and a set of one speaker counts for little.
weights:
  librispeech: 13
  cv_english_labelled: 9
  cv_english_transcribed: 24
  speechocean762: 8
  an4: 2
  common_voice: 27
  cv_persian: 3
  upper_sorbian: 4
  arabic_commands: 3
  festvox_ru: 1.5
  kerstin: 1.5
  nathalie: 1
  flemishguy: 1
weight_decay: 0.05
excerpts: {cut_share: 0.5, cut_lengths: [64, 80, 96, 128], lengths: [128, 256]}
augment: {band_limit_share: 0.45, signal_to_noise_db: [14, 65], real_noise_share: 0.4, lost_edge_share: 0.3, gate_share: 0.05,
  running_level_share: 0.1}
head_weights: {sequence: 2, frames: 0.7, features: 1}
# Chosen on the TIMIT sample. Dictionaries call devoiced sounds voiced, and weak consonants are lost in noisy labels.
log_odds: {manner: {fric: 0.3, nasal: 0.3}, voicing: {voiceless: 0.3}}
