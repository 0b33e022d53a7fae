"""Phone sets, feature tables and phonological rules."""
