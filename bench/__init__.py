"""Solvers, verification, and the harness that measures them."""
