"""Articulatory feature recognition."""
