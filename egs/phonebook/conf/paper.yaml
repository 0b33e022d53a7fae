# One small network gives every view of the paper's systems.
epochs: 10
learning_rate: 0.006
network: {width: 224, channels: 32, spectral_blocks: 1, dilations: [], gated_blocks: 5}
excerpts: {cut_share: 0.5}
augment: {masked_bins: 4, masked_frames: 4}
head_weights: {sequence: 2, phone: 0.5, manner: 0.5, place: 0.5, voicing: 0, frames: 0.3}
