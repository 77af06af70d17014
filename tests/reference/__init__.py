"""Slow, plain versions that share no code with the product: yardsticks for tests and benchmarks."""
