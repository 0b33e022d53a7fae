epochs: 5
batch_frames: 2048
network: {width: 128, channels: 8, spectral_blocks: 0, gated_blocks: 3}
