"""What follows from stored fits: pooling, groups, model comparison, recovery and power."""
