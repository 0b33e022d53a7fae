scorers:
  network: {model: network, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: -0.5, prior_scale: 0,
    internal_lm_weight: 0.2}
  deep: {model: deep, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 0,
    internal_lm_weight: 0.2}
  mild: {model: mild, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 0,
    internal_lm_weight: 0.2}
# Not fitted: a dev set of common words would always ask for more, and one of rare words for none.
prior: {share: 0.25}
systems:
  english: [{scorers: network, cohort: 10, beam: 9, stop_at: 0.97}, {scorers: deep mild}]
