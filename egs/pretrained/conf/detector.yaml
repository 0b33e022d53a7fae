epochs: 32
batch_frames: 6400
learning_rate: 0.006
network: {width: 80, channels: 16, dilations: [1, 2, 4, 8, 1, 12]}
augment: {warp: 1.3, signal_to_noise_db: [10, 70], reverb_share: 0.3}
