rescorers: {whisper: openai/whisper-small, wav2vec: facebook/wav2vec2-base-960h}

scorers:
  features: {model: fast, internal: manner place voicing, transition: manner place voicing}
  detailed: {model: fast, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 1,
    internal_lm_weight: 0.3}
  deep: {model: deep, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 1,
    internal_lm_weight: 0.3}
  mild: {model: mild, internal: sequence, transition: sequence, internal_weight: 1, crossing_bonus: 0, prior_scale: 1,
    internal_lm_weight: 0.3}
  whisper: {model: whisper, internal_lm_weight: 0.8}
  wav2vec: {model: wav2vec}

# Each stage runs only if the one before it is unsure.
systems:
  accurate:
    - {scorers: features, cohort: 100, beam: 14, stop_at: 0.999}
    - {scorers: detailed, cohort: 30, stop_at: 0.999}
    - {scorers: deep mild, cohort: 10, stop_at: 0.97}
    - {scorers: whisper wav2vec}
