"""Neuron bounds, and the encoder that turns a network and a property into a MILP."""

FORMULATIONS = ("constant", "interval", "symbolic", "lp", "partition", "ideal", "branched")
DEFAULT_FORMULATION = "branched"
