# The first paper's network, trained by Kaldi at its usual rate.
hidden: [512]
activation: Sigmoid
rate: 0.008
epochs: 12
