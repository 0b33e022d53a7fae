epochs: 3
batch_frames: 2048
network: {width: 128, dilations: [1, 2], channels: 8}
