"""The reduced network, and the bounds that back-substitution proves on it."""
