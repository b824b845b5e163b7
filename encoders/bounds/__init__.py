"""Bounds on every neuron, from cheap and loose to costly and tight."""
