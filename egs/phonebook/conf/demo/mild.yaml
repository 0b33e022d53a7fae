epochs: 1
batch_frames: 2048
network: {width: 64, dilations: [1, 2], channels: 8}
