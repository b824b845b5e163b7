"""Each check yields what it finds wrong with a formulation, on one seeded instance."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from scipy import sparse

from encoders.encode import Encoding
from encoders.milp import Milp
from networks.arrays import Array
from networks.deadline import NEVER
from networks.input_set import InputSet
from networks.network import Network
from networks.property import Property
from networks.query import Query
from prover.conformance.enumeration import enumerated_minimum, z_at
from prover.conformance.instances import random_network, random_question, sample_points, shifted
from prover.formulations import Formulation
from prover.solver import Request, Solve, Status

TOLERANCE = 1e-4
RADII = (0, 1e-9, 0.05, 1, 1e3)
POINTS = 3


def bounds_hold_at_sampled_points(chosen: Formulation, solve: Solve, seed: int) -> Iterator[str]:
    random = np.random.default_rng(seed)
    network, centre = random_network(random, inputs=3, width=8), random.normal(size=3)
    for radius in RADII:
        box = InputSet(centre - radius, centre + radius)
        found = chosen.bound(network, box, NEVER)
        values = network.activations(sample_points(box, random, 1000).astype(np.longdouble))
        for tensor, value in enumerate(values):
            if not ((found.lower[tensor] <= value) & (value <= found.upper[tensor])).all():
                yield f"tensor {tensor} leaves its bounds at radius {radius}"


def minimum_matches_enumeration(chosen: Formulation, solve: Solve, seed: int) -> Iterator[str]:
    encoding = _encode(chosen, *random_question(seed), minimise=True)
    yield from _differs("the minimum", _least(encoding.milp, solve), _truth(seed))
    if encoding.distrust:
        yield encoding.distrust


def sign_is_right_near_zero(chosen: Formulation, solve: Solve, seed: int) -> Iterator[str]:
    network, prop = random_question(seed)
    for wanted in (-0.01, 0.01):
        moved = shifted(prop, wanted - _truth(seed))
        found = _least(_encode(chosen, network, moved, minimise=False).milp, solve)
        if not found * wanted > 0:
            yield f"the minimum is {found:.6g} where z's is {wanted}"


def z_is_exact_at_sampled_points(chosen: Formulation, solve: Solve, seed: int) -> Iterator[str]:
    network, prop = random_question(seed)
    milp = _encode(chosen, network, prop, minimise=True).milp
    for point in sample_points(prop.input_set, np.random.default_rng(seed), POINTS):
        truth = z_at(prop.violation, point, network(point))
        yield from _differs(f"z at {point}", _least(at_input(milp, point), solve), truth)


def embedded_outputs_are_exact(chosen: Formulation, solve: Solve, seed: int) -> Iterator[str]:
    (network, prop), random = random_question(seed), np.random.default_rng(seed)
    milp = chosen.embed(network, prop.input_set).milp
    assert milp.output_map is not None
    for point in sample_points(prop.input_set, random, POINTS):
        weights = random.normal(size=network.output_size)
        for signed in (weights, -weights):
            pushed = replace(at_input(milp, point), objective=signed @ milp.output_map)
            truth = float(signed @ network(point))
            yield from _differs(f"a sum of outputs at {point}", _least(pushed, solve), truth)


def the_model_repeats(chosen: Formulation, solve: Solve, seed: int) -> Iterator[str]:
    first, second = (_encode(chosen, *random_question(seed), minimise=True) for _ in range(2))
    if first.milp.hash != second.milp.hash:
        yield "two encodings of one instance differ"


CHECKS: tuple[Callable[[Formulation, Solve, int], Iterator[str]], ...] = (
    bounds_hold_at_sampled_points,
    minimum_matches_enumeration,
    sign_is_right_near_zero,
    z_is_exact_at_sampled_points,
    embedded_outputs_are_exact,
    the_model_repeats,
)


def at_input(milp: Milp, point: Array) -> Milp:
    fixed = point - milp.input_offset
    return replace(
        milp,
        matrix=sparse.vstack([milp.matrix, milp.input_map], format="csr"),
        row_lower=np.append(milp.row_lower, fixed),
        row_upper=np.append(milp.row_upper, fixed),
    )


@cache
def _truth(seed: int) -> float:
    return enumerated_minimum(*random_question(seed))


def _encode(chosen: Formulation, network: Network, prop: Property, minimise: bool) -> Encoding:
    query = Query.of(network, prop)
    return chosen.encode(
        query, chosen.bound(query.margins, query.input_set, NEVER), minimise, NEVER
    )


def _least(milp: Milp, solve: Solve) -> float:
    solution = solve(milp, Request(profile="tuned"))
    return solution.bound if solution.status is Status.OPTIMAL else np.nan


def _differs(what: str, found: float, truth: float) -> Iterator[str]:
    if np.isnan(found):
        yield f"the solver cannot find {what}, which is {truth:.6g}"
    elif abs(found - truth) > TOLERANCE:
        yield f"{what} is {truth:.6g}, but the model gives {found:.6g}"
