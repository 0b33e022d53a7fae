# A second opinion on close calls.
epochs: 30
learning_rate: 0.004
seed: 1
network: {width: 384, channels: 48, spectral_blocks: 4, dilations: [], gated_blocks: 11, dropout: 0.1}
head_weights: {frames: 0.3, features: 0.5}
only_rescores: true
