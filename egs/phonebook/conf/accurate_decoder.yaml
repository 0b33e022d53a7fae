judges: {whisper: openai/whisper-small}

scorers:
  features: {model: fast, internal: manner place voicing, transition: manner place voicing}
  detailed: {model: fast, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 1}
  uncut: {model: uncut, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 1}
  mild: {model: mild, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 1}
  judge: {model: whisper}

# Each stage runs only if the one before it is unsure.
systems:
  accurate:
    - {scorers: features, cohort: 100, beam: 14, stop_at: 0.999}
    - {scorers: detailed, cohort: 30, stop_at: 0.999}
    - {scorers: uncut mild, cohort: 10, stop_at: 0.97}
    - {scorers: judge}
