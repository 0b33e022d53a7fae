# Used when a corpus has transcripts but no phone times.
rules: []
gaussian_passes: 12
mlp_passes: 3
hidden_units: 256
