# 13 MFCCs at the telephone rate.
kind: mfcc
rate: 8000
bins: 23
cepstra: 13
use_energy: false
snip_edges: false
