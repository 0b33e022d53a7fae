# Analyzes, aligns, and is the first to hear every word. It looks a quarter of a second ahead.
epochs: 30
learning_rate: 0.005
network: {width: 320, channels: 24, spectral_blocks: 2, dilations: [], gated_blocks: 8, look_ahead: 1, dropout: 0.05}
