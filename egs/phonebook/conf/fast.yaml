# Hears every word, so it is the lightest of the three.
epochs: 28
learning_rate: 0.006
weight_decay: 0.1
network: {width: 256, channels: 32, spectral_blocks: 2, dilations: [], gated_blocks: 7, dropout: 0.1}
excerpts: {cut_share: 0.5}
augment: {masked_bins: 4, masked_frames: 4}
head_weights: {sequence: 2, phone: 0, manner: 0.25, place: 0.25, voicing: 0.1, frames: 0.2}
