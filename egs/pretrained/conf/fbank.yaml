kind: fbank
rate: 16000
bins: 52
