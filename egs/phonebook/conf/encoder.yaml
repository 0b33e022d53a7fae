encoder: {model: openai/whisper-base, layers: [4, 6], padding: 1}
speeds: []
