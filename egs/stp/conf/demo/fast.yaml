epochs: 12
batch_frames: 1024
network: {width: 128, dilations: [1, 2, 3], channels: 8, dropout: 0}
