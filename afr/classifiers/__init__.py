"""The first paper's classifiers: k-NN and the MLP."""
