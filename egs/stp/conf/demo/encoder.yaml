model: openai/whisper-tiny
layers: [3, 4]
