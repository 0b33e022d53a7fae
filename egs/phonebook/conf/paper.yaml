# One small network gives every view of the paper's systems.
epochs: 10
network: {width: 256, dilations: [1, 2, 1, 3], channels: 24}
excerpts: {cut_share: 0.7}
head_weights: {sequence: 2, phone: 0.5, manner: 0.5, place: 0.5, voicing: 0, frames: 0.3}
