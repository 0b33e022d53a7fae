gaussian_passes: 6
mlp_passes: 1
hidden_units: 128
