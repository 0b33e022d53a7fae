"""English: CMUdict, a letter-to-sound model, and the reading of numbers and abbreviations."""
