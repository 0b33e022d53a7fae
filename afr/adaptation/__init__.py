"""Fine-tunes a trained network to one voice, without PyTorch."""
