# Analyzes, aligns, and is the first to hear every word. It is sized for two cores: with a GPU, give it many more epochs.
epochs: 4
epoch_frames: 10000000
learning_rate: 0.003
network: {dropout: 0}
