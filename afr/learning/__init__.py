"""The one training loop, which the classifiers and the sequence networks share."""
