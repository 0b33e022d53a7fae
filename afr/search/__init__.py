"""From posteriors to hypotheses, on arrays and integer units."""
