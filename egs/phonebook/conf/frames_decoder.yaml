# Each articulatory feature is a view. A frame classifier knows no transitions, so both kinds of landmark weigh alike.
scorers:
  mlp:
    model: mlp
    internal: &features LIP-LOC LIP-OPEN TT-LOC TT-OPEN TB-LOC TB-OPEN VEL GLOT
    transition: *features
    internal_weight: 1
    crossing_bonus: 0
  knn: {model: knn, internal: *features, transition: *features, internal_weight: 1, crossing_bonus: 0}

systems:
  af_mlp: [{scorers: mlp}]
  af_knn: [{scorers: knn}]
