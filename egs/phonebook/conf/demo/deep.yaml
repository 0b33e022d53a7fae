epochs: 2
batch_frames: 2048
network: {width: 64, channels: 8, spectral_blocks: 0, gated_blocks: 2}
