"""Trains and tunes what a model holds."""
