encoder: {model: openai/whisper-small, layers: [6, 8, 10], padding: 0.5}
speeds: [0.9, 1.1]
