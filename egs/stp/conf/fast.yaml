epochs: 60
batch_frames: 4096
learning_rate: 0.003
weight_decay: 0.1
network: {width: 256, dilations: [1, 2, 1, 3, 1, 4], channels: 32, dropout: 0.15}
excerpts: {lengths: [128, 192]}
augment: {warp: 1.15, reverb_share: 0.1, signal_to_noise_db: [25, 70], channel_db: 2, band_limit_share: 0.2}
