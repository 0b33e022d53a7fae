hidden: [32]
epochs: 3
