# The paper's systems: a small network on running speech, with no augmentation but a change of tempo.
epochs: 6
network: {width: 256, dilations: [1, 2, 1, 3], channels: 16}
excerpts: {cut_share: 0.6}
head_weights: {manner: 0.5, place: 0.5, voicing: 0.2, frames: 0.5}
