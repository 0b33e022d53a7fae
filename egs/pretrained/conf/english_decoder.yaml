scorers:
  network: {model: network, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: -0.5, prior_scale: 0,
    internal_lm_weight: 0.2}
  second: {model: second, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: -0.5, prior_scale: 0,
    internal_lm_weight: 0.2}
prior: {share: 0.4}
systems:
  english: [{scorers: network, cohort: 10, beam: 9, stop_at: 0.99}, {scorers: second}]
