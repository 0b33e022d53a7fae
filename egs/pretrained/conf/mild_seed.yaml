# Hears English alone: mostly running speech, slower, and with less noise and echo. It gives `mild` its first weights.
epochs: 60
learning_rate: 0.006
weight_decay: 0.1
seed: 2
network: {width: 256, channels: 32, spectral_blocks: 4, dilations: [], gated_blocks: 8, dropout: 0.1}
excerpts: {cut_share: 0.25, stretch: [0.85, 1.4]}
augment: {band_limit_share: 0.6, reverb_share: 0.15, signal_to_noise_db: [26, 70], channel_db: 2.5}
head_weights: {sequence: 2, phone: 0, manner: 0, place: 0, voicing: 0, frames: 0.2}
