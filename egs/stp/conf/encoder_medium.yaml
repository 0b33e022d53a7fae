model: openai/whisper-medium
layers: [12, 17]
padding: 0.5
