epochs: 6
network: {width: 128, dilations: [1, 2, 3], channels: 12, dropout: 0}
