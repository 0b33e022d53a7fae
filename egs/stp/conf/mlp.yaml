hidden_units: [256, 512, 1024]  # tuned on dev, for each task
learning_rate: 0.003
batch_size: 512
max_epochs: 16
seed: 0
