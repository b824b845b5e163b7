"""Questions that need no VNN-LIB: ranges, monotonicity and differences between models."""
