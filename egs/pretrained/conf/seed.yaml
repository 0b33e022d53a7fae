# Hears English alone. It gives the other corpora their first alignment, and the composed networks their first weights.
epochs: 70
learning_rate: 0.005
weight_decay: 0.1
network: {width: 288, channels: 32, spectral_blocks: 3, dilations: [], gated_blocks: 8, dropout: 0.1}
excerpts: {cut_share: 0.4}
augment: {band_limit_share: 0.5}
head_weights: {sequence: 2, phone: 0, manner: 0, place: 0, voicing: 0, frames: 1}
# Both were chosen by likelihood on the TIMIT sample. Long training leaves the network too sure of new voices, and
# the dictionary calls devoiced sounds voiced.
temperature: 1.4
log_odds: {voicing: {voiceless: 0.6}}
