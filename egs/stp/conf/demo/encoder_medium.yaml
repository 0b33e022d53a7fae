model: openai/whisper-tiny
layers: [2]
