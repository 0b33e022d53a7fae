"""Error rates, intervals, tables and plots."""
