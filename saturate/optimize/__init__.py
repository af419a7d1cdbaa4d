"""One run of the optimizer: its rounds, limits and statistics."""
