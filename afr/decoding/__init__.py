"""Recognition of isolated words: a cascade of searches, and rejection."""
