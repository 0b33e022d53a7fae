epochs: 4
learning_rate: 0.002
weight_decay: 0.1
network: {width: 256, dilations: [1, 2], channels: 0, dropout: 0.2}
excerpts: {cut_share: 0.7}
head_weights: {sequence: 2, phone: 0, manner: 0, place: 0, voicing: 0, frames: 0.3}
