"""Branch and bound on one disjunct, many parts at a time, with the MILP for the last few."""
