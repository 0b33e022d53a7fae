epochs: 12
batch_frames: 4096
learning_rate: 0.002
weight_decay: 0.1
network: {width: 256, dilations: [1, 1, 2], channels: 0, dropout: 0.25}
excerpts: {lengths: [128]}
augment: {other_speech: 0.7}
