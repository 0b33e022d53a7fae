"""From posteriors to words, units and times."""
