"""Speed and validation. Run each module from the repository's root: python -m benchmarks.kernels."""
