"""From features to posteriors. Only a pretrained encoder needs PyTorch."""
