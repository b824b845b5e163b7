"""Tiny random instances with every kind of node that has an exact model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from networks.arrays import Array
from networks.formula import Formula, all_of, any_of, at_most, substitute
from networks.input_set import InputSet
from networks.network import Affine, Max, Network, Relu
from networks.property import Property

Join = Callable[[Iterable[Formula]], Formula]


def normal(random: Generator, *shape: int) -> Array:
    return random.normal(size=shape).astype(np.float32).astype(float)


def random_network(random: Generator, inputs: int = 2, width: int = 3) -> Network:
    """ReLUs, a residual branch, overlapping max pooling, and a skip from the inputs."""

    def affine(size: int, sources: dict[int, int]) -> Affine:
        terms = {source: normal(random, size, columns) for source, columns in sources.items()}
        return Affine(terms, normal(random, size) / 2)

    groups = np.array([random.permutation(width)[:3], random.permutation(width)[[0, 1, 1]]])
    nodes = (
        affine(width, {0: inputs}),
        Relu(1),
        affine(width, {2: width}),
        Relu(3),
        affine(width, {2: width, 4: width}),
        Max(5, groups),
        affine(3, {0: inputs, 6: 2}),
    )
    return Network(inputs, nodes)


def random_formula(random: Generator, depth: int = 2, joins: Sequence[Join] = ()) -> Formula:
    if depth == 0:
        inputs = {int(random.integers(2)): random.normal()} if random.random() < 0.3 else {}
        outputs = dict(zip(random.permutation(3)[:2], random.normal(size=2), strict=True))
        return at_most(random.normal(), inputs=inputs, outputs=outputs)
    joins = joins or [(all_of, any_of), (any_of, all_of)][random.integers(2)]
    return joins[0](
        random_formula(random, int(random.integers(depth)), joins[::-1]) for _ in range(2)
    )


def random_question(seed: int) -> tuple[Network, Property]:
    random = np.random.default_rng(seed)
    centre, radius = normal(random, 2) / 2, random.uniform(0.5, 1.5, 2)
    box = InputSet(centre - radius, centre + radius)
    return random_network(random), Property(box, random_formula(random, 3))


def shifted(prop: Property, amount: float) -> Property:
    """The property whose z is greater by `amount` everywhere."""
    moved = substitute(prop.violation, lambda atom: replace(atom, constant=atom.constant + amount))
    return replace(prop, violation=moved)


def sample_points(box: InputSet, random: Generator, count: int) -> Array:
    """A third of the coordinates lie on faces of the box."""
    shares = random.uniform(-0.25, 1.25, (count, box.lower.size))
    return (box.lower + shares * (box.upper - box.lower)).clip(box.lower, box.upper)
