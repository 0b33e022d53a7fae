epochs: 73
learning_rate: 0.003
weight_decay: 0.1
network: {width: 320, dilations: [1, 2, 1, 3, 1, 4, 1, 2], channels: 32, dropout: 0.15}
excerpts: {cut_share: 0.65}
augment: {band_limit_share: 0.5, masked_bins: 8}
head_weights: {sequence: 2, phone: 0, manner: 0, place: 0, voicing: 0, frames: 1}
