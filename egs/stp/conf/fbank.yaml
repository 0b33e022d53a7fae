kind: fbank
rate: 8000
bins: 40
