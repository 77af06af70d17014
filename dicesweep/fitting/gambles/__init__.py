"""The grid evidence and the best fits of the gambles models."""
