# A third opinion: running speech again, with less noise and echo.
epochs: 14
learning_rate: 0.003
weight_decay: 0.1
network: {width: 256, dilations: [1, 2, 1, 3, 1], channels: 24, dropout: 0.05}
excerpts: {cut_share: 0, stretch: [0.85, 1.35]}
augment: {reverb_share: 0.15, signal_to_noise_db: [26, 70], channel_db: 2.5}
head_weights: {sequence: 2, phone: 0, manner: 0.3, place: 0.3, voicing: 0.1, frames: 0.3}
