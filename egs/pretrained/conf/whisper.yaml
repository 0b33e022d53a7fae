# A small network on Whisper's first eight layers, which stay as they are but for their adapters.
epochs: 6
epoch_frames: 1200000
batch_frames: 2048
learning_rate: 0.0015
seed: 2
network: {width: 256, channels: 0, dilations: [], gated_blocks: 3, dropout: 0.05,
  encoder: {model: openai/whisper-small, layers: [4, 8], rank: 16}}
excerpts: {cut_share: 0.65, lengths: [128, 192]}
weights: {librispeech: 12, cv_english_labelled: 8, cv_english_transcribed: 18, speechocean762: 7, an4: 1.5, common_voice: 36}
