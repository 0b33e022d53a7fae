judges: {whisper: openai/whisper-small}

scorers:
  detailed: {model: fast, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 1}
  judge: {model: whisper}

# Whisper is asked only if the network is unsure.
systems:
  accurate: [{scorers: detailed, cohort: 10, stop_at: 0.98}, {scorers: judge}]
