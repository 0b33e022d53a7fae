scorers:
  network: {model: network, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 0}
  deep: {model: deep, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 0}
systems:
  universal: [{scorers: network, cohort: 10, beam: 9, stop_at: 0.98}, {scorers: deep}]
