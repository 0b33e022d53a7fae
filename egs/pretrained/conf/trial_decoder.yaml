scorers:
  network: {model: network, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 0}
systems:
  trial: [{scorers: network, cohort: 10, beam: 9}]
