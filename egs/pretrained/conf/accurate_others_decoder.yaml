scorers:
  whisper: {model: whisper, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 0}
  network: {model: network, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 0}
systems:
  accurate: [{scorers: whisper, cohort: 30, beam: 14}, {scorers: network}]
