"""From samples to acoustic features."""
