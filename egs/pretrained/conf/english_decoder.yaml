scorers:
  network: {model: network, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: -0.5, prior_scale: 0,
    internal_lm_weight: 0.2}
  deep: {model: deep, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 1,
    internal_lm_weight: 0.2}
  mild: {model: mild, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 1,
    internal_lm_weight: 0.2}
systems:
  english: [{scorers: network, cohort: 10, beam: 9, stop_at: 0.995}, {scorers: deep mild}]
