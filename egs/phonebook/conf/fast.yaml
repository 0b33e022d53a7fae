epochs: 48
learning_rate: 0.003
weight_decay: 0.1
network: {width: 256, dilations: [1, 2, 1, 3, 1, 2], channels: 24, dropout: 0.1}
excerpts: {cut_share: 0.8}
head_weights: {sequence: 2, phone: 0, manner: 0.3, place: 0.3, voicing: 0.1, frames: 0.3}
