scorers:
  features: {model: fast, internal: manner place voicing, transition: manner place voicing}
  detailed: {model: fast, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 1,
    internal_lm_weight: 0.3}
  deep: {model: deep, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 1,
    internal_lm_weight: 0.3}
  mild: {model: mild, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 1,
    internal_lm_weight: 0.3}

systems:
  fast_exhaustive: [{scorers: detailed, exhaustive: true}]
  fast_one_pass: [{scorers: detailed}]
  fast_one_network:
    - &features {scorers: features, cohort: 50, beam: 10, stop_at: 0.995}
    - &detailed {scorers: detailed, stop_at: 0.99}
  fast: [*features, *detailed, {scorers: deep mild}]
