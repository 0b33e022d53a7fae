"""What the recipe steps share: fingerprints, jobs, settings and the layout of their directories."""
