judges: {whisper: openai/whisper-small}

scorers:
  detailed: {model: fast, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 1}
  encoder: {model: encoder, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 1}
  judge: {model: whisper}

# Each stage runs only if the one before it is unsure.
systems:
  accurate_encoder: [&first {scorers: detailed, cohort: 50, stop_at: 0.995}, &second {scorers: encoder, cohort: 8, stop_at: 0.99}]
  accurate: [*first, *second, {scorers: judge}]
