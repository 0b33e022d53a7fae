# 13 MFCCs at the telephone rate. Frames centred at 5 ms + 10 ms x i come within 3 of the paper's count.
kind: mfcc
rate: 8000
bins: 23
cepstra: 13
use_energy: false
snip_edges: false
