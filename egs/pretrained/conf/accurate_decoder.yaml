rescorers: {spelling: openai/whisper-small}
scorers:
  whisper: {model: whisper, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: -0.5, prior_scale: 0,
    internal_lm_weight: 0.2}
  network: {model: network, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: -0.5, prior_scale: 0,
    internal_lm_weight: 0.2}
  spelling: {model: spelling, internal_lm_weight: 0.5}
systems:
  accurate:
    - {scorers: whisper, cohort: 50, beam: 14}
    - {scorers: network, cohort: 20, stop_at: 0.97}
    - {scorers: spelling}
