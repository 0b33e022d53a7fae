hidden_units: [64]
max_epochs: 1
