"""Neuron bounds, and the encoder that turns a network and a property into a MILP."""
