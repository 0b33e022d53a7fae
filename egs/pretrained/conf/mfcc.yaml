kind: mfcc
rate: 16000
