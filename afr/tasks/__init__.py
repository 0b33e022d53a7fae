"""What a model does for each command: analysis, alignment and recognition."""
