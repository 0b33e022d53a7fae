scorers:
  network: {model: network, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 0,
    internal_lm_weight: 0.3}
  large: {model: large, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 0,
    internal_lm_weight: 0.3}
systems:
  english: [{scorers: network, cohort: 10, beam: 9, stop_at: 0.995}, {scorers: large}]
