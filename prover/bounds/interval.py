"""Interval arithmetic."""

from encoders.bounds import Bounds, interval_bounds
from networks.deadline import Deadline
from networks.input_set import InputSet
from networks.network import Network


def bounds(network: Network, box: InputSet, deadline: Deadline) -> Bounds:
    return interval_bounds(network, box.lower, box.upper)
