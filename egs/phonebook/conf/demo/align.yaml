gaussian_passes: 8
mlp_passes: 1
hidden_units: 128
