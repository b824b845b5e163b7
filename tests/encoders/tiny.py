"""Tiny instances, and their truth."""

from dataclasses import replace
from functools import cache

import numpy as np

from networks.formula import at_most
from networks.input_set import InputSet
from networks.network import Network
from networks.onnx import to_model
from networks.onnx.lowering import lower
from networks.property import Property
from prover.conformance.enumeration import enumerated_minimum, z_at
from prover.conformance.instances import (
    normal,
    random_formula,
    random_network,
    random_question,
    sample_points,
    shifted,
)

__all__ = ["random_formula", "random_network", "sample_points", "shifted", "z_at"]

# z = -relu(x0 + x1) - relu(x0 - x1), whose minimum on SQUARE is -4.
WORKED = Network.from_layers([([[1, 1], [1, -1]], [0, 0]), ([[-1, -1]], [0])])
SQUARE = InputSet([-2, -2], [2, 2])


def reaches(limit, box=SQUARE, strict=False):
    """The property that is violated where output 0 is at most `limit`."""
    return Property(box, at_most(limit, outputs={0: 1}, strict=strict))


def as_file(network, dtype=np.float32):
    """As it is read from a file, with the rounding of each operator."""
    model = to_model(network, dtype)
    return replace(lower(model), onnx=model.SerializeToString())


def random_layers(random, *sizes):
    shapes = zip(sizes[1:], sizes, strict=False)
    return [(normal(random, *shape), normal(random, shape[0]) / 2) for shape in shapes]


@cache
def random_instance(seed):
    network, prop = random_question(seed)
    return as_file(network), prop


@cache
def true_minimum(seed):
    network, prop = random_instance(seed)
    return enumerated_minimum(network, prop)
