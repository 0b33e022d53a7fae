scorers:
  features: {model: fast, internal: manner place voicing, transition: manner place voicing, beam: 12}
  detailed: &detailed
    model: fast
    internal: sequence
    transition: sequence
    internal_weight: 1
    crossing_bonus: 0
    prior_scale: 1

systems:
  fast_exhaustive: [{scorers: detailed, exhaustive: true}]
  fast_one_pass: [{scorers: detailed}]
  fast: [{scorers: features, cohort: 50, stop_at: 0.995}, {scorers: detailed}]
