"""Hunt for false proofs: `python -m benchmarks.planted_violations --count 2400 --jobs 2`.

Every instance is violated at a planted point, as exact arithmetic shows, so `unsat` is always
wrong. It is asked over the reals, where no allowance for rounding can cover a mistake. The
violation hides under two copies of one network that cancel: gradients say nothing about it, and
bounds stay loose. `unknown` is the right answer where rounding hides it from onnxruntime.
"""

import math
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TypeAlias

import click
import numpy as np
from numpy.random import Generator
from scipy.linalg import block_diag

from benchmarks.campaign import Result, configuration, hunt, trial_options
from networks.arrays import Array
from networks.formula import Formula
from networks.onnx import to_model
from relubench import InputSet, Network, Property, all_of, any_of, at_most, verify

Layers: TypeAlias = list[tuple[Array, Array]]
# Two layers on [-1, 1]^n that end in one ReLU, and the point at which that ReLU peaks.
Plant: TypeAlias = tuple[Layers, Array]

MARGINS = (0, 1e-9, 1e-7, 1e-6, 1e-5, 1e-4, 1e-2)  # Of a peak whose height is about 1.
SCALINGS = ("none", "mild", "neurons", "outputs", "inputs")
TIMEOUT = 2.0


def corner(random: Generator) -> Plant:
    """Flat except near one corner."""
    point = random.choice([-1.0, 1.0], random.integers(6, 14))
    reach = 2.0 ** -random.integers(0, 10)
    first = np.diag(point), np.zeros(point.size)
    return [first, (np.ones((1, point.size)) / reach, np.array([1 - point.size / reach]))], point


def big_m(random: Generator) -> Plant:
    """Needs every neuron at its exact bound: the upper for half of them, the lower for the rest."""
    point = random.choice([-1.0, 1.0], random.integers(6, 14))
    sides = np.array([1, 1, -1, -1])
    weights = sides[:, None] * point * random.integers(1, 32, (4, point.size)) / 32
    bias = random.integers(-8, 8, 4) / 16
    peak = (weights @ point + bias).clip(0).sum()
    return [(weights, bias), (sides[None] * 1.0, np.array([1 - peak]))], point


def sliver(random: Generator) -> Plant:
    """Flat except where a few thin slabs cross."""
    point = random.integers(-60, 60, random.integers(2, 6)) / 64
    normals = random.integers(-16, 17, (random.integers(2, 4), point.size)) / 16
    weights = np.vstack([normals, -normals])
    steepness = 2.0 ** random.integers(4, 18)
    return [
        (weights, -weights @ point),
        (np.full((1, len(weights)), -steepness), np.ones(1)),
    ], point


def decayed(random: Generator) -> Plant:
    """Needs hundreds of weights that are each below the solvers' tolerances."""
    point = random.choice([-1.0, 1.0], 600)
    weights = point * 10.0 ** random.uniform(-9, -6.5) * random.uniform(0.5, 1, (2, point.size))
    weights[:, :4] = point[:4] * random.integers(1, 8, (2, 4)) / 16
    return [
        (weights, np.zeros(2)),
        (np.ones((1, 2)), np.array([1 - (weights @ point).sum()])),
    ], point


PLANTS = (corner, big_m, sliver, decayed)


def hidden(plant: Layers, random: Generator) -> Layers:
    """Output 0 is minus the plant, under twins that cancel. Output 1 is one twin alone."""
    (first, first_bias), (second, second_bias) = plant
    width, inputs = random.integers(2, 5), first.shape[1]
    near = random.normal(size=(width, inputs)) * (np.arange(inputs) < 12) / 3
    far, last = random.normal(size=(width, width)) / 2, random.normal(size=width) / 2
    near_bias, far_bias = random.normal(size=(2, width)) / 4
    outputs = np.array([[*last, *-last, -1], [*last, *np.zeros(width), 0]])
    return [
        (np.vstack([near, near, first]), np.concatenate([near_bias, near_bias, first_bias])),
        (block_diag(far, far, second), np.concatenate([far_bias, far_bias, second_bias])),
        (outputs, np.zeros(2)),
    ]


def scales(scaling: str, sizes: list[int], random: Generator) -> list[Array]:
    """A power of two for each input, neuron and output. 2^40 is about 1e12."""
    spans = {
        "none": (0, 0, 0, 0),
        "mild": (6, 6, 6, 6),
        "neurons": (0, 40, 40, 0),
        "outputs": (0, 0, 0, 40),
        "inputs": (40, 0, 0, 0),
    }[scaling]
    return [2.0 ** random.integers(-s, s + 1, size) for s, size in zip(spans, sizes, strict=True)]


def exact_outputs(layers: Layers, point: Array) -> Array:
    exact = np.vectorize(Fraction, [object])
    values = exact(point)
    for weights, bias in layers:
        outputs = np.array([exact(row[row != 0]) @ values[row != 0] for row in weights], object)
        outputs += exact(bias)
        values = np.maximum(outputs, 0)
    return outputs


def violation(outputs: Array, units: Array, margin: float, random: Generator) -> Formula:
    """True of these outputs, by `margin`. It may come with a decoy."""
    limit = float(outputs[0] + Fraction(margin * units[0]))
    if limit < outputs[0]:
        limit = math.nextafter(limit, math.inf)
    planted = at_most(limit, outputs={0: 1})
    also_true = at_most(float(outputs[1]) + units[1] / 4, outputs={1: 1})
    far_off = at_most(-8 * units[1], outputs={1: 1})
    return [planted, all_of([planted, also_true]), any_of([planted, far_off])][random.integers(3)]


def trial(number: int, timeout: float = TIMEOUT) -> Result:
    """Everything about a trial follows from its number."""
    random = np.random.default_rng(number)
    plant, scaling, margin = (
        options[random.integers(len(options))] for options in (PLANTS, SCALINGS, MARGINS)
    )
    peak, point = plant(random)
    layers = hidden(peak, random)
    units = scales(scaling, [point.size, *(len(bias) for _, bias in layers)], random)
    layers = [
        (_as_float32(after[:, None] * weights / before), _as_float32(after * bias))
        for (weights, bias), before, after in zip(layers, units, units[1:], strict=False)
    ]
    formula = violation(exact_outputs(layers, point * units[0]), units[-1], margin, random)
    network = Network.from_layers(layers)
    dtype = [np.float32, np.float64][random.integers(2)]
    network = replace(network, onnx=to_model(network, dtype).SerializeToString())
    options = configuration(number)
    prop = Property(InputSet(-units[0], units[0]), formula)
    outcome = verify(network, prop, timeout=timeout, arithmetic="real", **options)
    labels = {
        "plant": plant.__name__,
        "margin": f"{margin:.0e}",
        "scaling": scaling,
        "solver": options["solver"],
        "formulation": options["formulation"],
        "ended in": f"{options['strategy']}, {outcome.phase}",
    }
    return Result(outcome.verdict, labels)


def _as_float32(values: Array) -> Array:
    return values.astype(np.float32).astype(float)


@click.command(help=__doc__)
@trial_options(count=2400, timeout=TIMEOUT)
def main(count: int, first: int, jobs: int, timeout: float) -> None:
    hunt(partial(trial, timeout=timeout), count, first, jobs)


if __name__ == "__main__":
    main()
