# A second opinion on close calls. It hears no words cut out of running speech, so it is strict about their edges.
epochs: 6
learning_rate: 0.003
network: {width: 256, dilations: [1, 2, 1, 3, 1, 2], channels: 24}
excerpts: {cut_share: 0}
head_weights: {sequence: 2, phone: 0, manner: 0.3, place: 0.3, voicing: 0.1, frames: 0.3}
