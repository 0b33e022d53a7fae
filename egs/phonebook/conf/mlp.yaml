hidden_units: [512]
learning_rate: 0.003
max_epochs: 8
