# With one network, a single bounded pass is faster than a cascade, and exact.
scorers:
  detailed: {model: network, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 1}
systems:
  english: [{scorers: detailed, cohort: 5}]
