model: facebook/wav2vec2-base-960h
layers: [3, 6, 8]
padding: 0
