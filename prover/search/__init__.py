"""Branch and bound on a reduced network, many parts at a time."""
