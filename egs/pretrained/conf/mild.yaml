# A third opinion, for clear English. It starts from `mild_seed`, and learns little beyond how to compose its scores.
epochs: 2
epoch_frames: 5000000
learning_rate: 0.001
seed: 2
network: {dropout: 0.05}
excerpts: {cut_share: 0.35, stretch: [0.85, 1.4]}
augment: {reverb_share: 0.15, signal_to_noise_db: [26, 70], channel_db: 2.5, real_noise_share: 0.2, lost_edge_share: 0.1}
head_weights: {frames: 0.2, features: 0.2}
weights: {librispeech: 70, cv_english_labelled: 8, cv_english_transcribed: 16, speechocean762: 0, an4: 1, common_voice: 0,
  cv_persian: 0, upper_sorbian: 0, arabic_commands: 0, festvox_ru: 0, kerstin: 1, nathalie: 0, flemishguy: 0}
