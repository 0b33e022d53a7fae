rules: all
max_changes: 3
gaussian_passes: 12
mlp_passes: 3
