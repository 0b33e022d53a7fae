# accurate averages one network for each file here whose name starts with encoder.
model: openai/whisper-small
layers: [6, 8, 10]
padding: 0.5  # seconds of faint noise on either side
