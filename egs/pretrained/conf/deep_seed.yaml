# Hears English alone, with more layers that look along frequency than the seed. It gives `deep` its first weights.
epochs: 70
learning_rate: 0.006
weight_decay: 0.1
seed: 1
network: {width: 256, channels: 48, spectral_blocks: 4, dilations: [], gated_blocks: 8, dropout: 0.1}
excerpts: {cut_share: 0.45}
augment: {band_limit_share: 0.6}
head_weights: {sequence: 2, phone: 0, manner: 0, place: 0, voicing: 0, frames: 0.2}
