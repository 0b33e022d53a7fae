# A second opinion on close calls. It starts from `deep_seed`, and hears more English and more words alone than `network`.
epochs: 7
epoch_frames: 10000000
learning_rate: 0.0035
seed: 1
network: {dropout: 0}
excerpts: {cut_share: 0.65, cut_lengths: [56, 64, 80, 96, 128], lengths: [128, 192]}
augment: {signal_to_noise_db: [10, 60], band_limit_share: 0.5}
weights: {librispeech: 13, cv_english_labelled: 10, cv_english_transcribed: 32, speechocean762: 11, an4: 3, common_voice: 22}
