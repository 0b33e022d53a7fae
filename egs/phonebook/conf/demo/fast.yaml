epochs: 5
batch_frames: 2048
network: {width: 128, dilations: [1, 2, 1], channels: 8}
