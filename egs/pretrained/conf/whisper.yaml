# A small network on Whisper's first eight layers, which stay as they are but for their adapters.
epochs: 15
learning_rate: 0.002
seed: 2
network: {width: 256, channels: 0, dilations: [], gated_blocks: 3, dropout: 0.1,
  encoder: {model: openai/whisper-small, layers: [4, 8], rank: 16}}
