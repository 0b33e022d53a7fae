# Learns from the speech that people transcribed, as the seed aligned it. Its shape is the seed's.
epochs: 3
learning_rate: 0.003
network: {dropout: 0.05}
weights: {cv_english_transcribed: 0, cv_english_labelled: 16, librispeech: 12, speechocean762: 12, common_voice: 34}
