hidden_units: [32, 96]
max_epochs: 7
