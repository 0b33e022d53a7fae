epochs: 16
batch_frames: 2048  # letters
learning_rate: 0.004
network: {width: 128, dilations: [1, 1, 2, 1, 3, 1], channels: 0}
