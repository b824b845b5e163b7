"""Counterexamples: confirmed in onnxruntime on the user's own model, or repaired until they are."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from networks.arrays import Array
from networks.cases import cases
from networks.input_set import InputSet
from networks.network import Network
from networks.onnx import Runtime
from networks.property import Property
from networks.query import Query

NEIGHBOURS = 24  # Random neighbours tried at each distance.


@dataclass(frozen=True, eq=False)
class Witness:
    parameters: Array
    inputs: Array
    outputs: Array


def replay(network: Network, prop: Property, parameters: Array) -> Witness | None:
    """Check a claimed violation as it stands, apart from rounding it to the model's type."""
    box = prop.input_set
    point = np.asarray(parameters, float).ravel()
    if point.shape != box.lower.shape or not np.isfinite(point).all():
        return None
    # Tools print rounded numbers, so allow one float32 step outside the box, and undo it.
    step = np.spacing(np.abs(point).astype(np.float32))
    if (point < box.lower - step).any() or (point > box.upper + step).any():
        return None
    return Replayer(network, prop).check(point)


class Replayer:
    def __init__(self, network: Network, prop: Property) -> None:
        self.prop = prop
        self.runtime = Runtime(network)

    def run(self, parameters: Array) -> Witness | None:
        """The model at the representable point nearest to `parameters`, if that is in the set."""
        box = self.prop.input_set
        point = self._representable(parameters, box.lower, box.upper)
        if not (np.isfinite(point).all() and box.satisfies_constraints(point)):
            return None
        inputs = box.inputs(point).astype(self.runtime.dtype)
        return Witness(point, inputs.astype(float), self.runtime(inputs).astype(float))

    def check(self, parameters: Array) -> Witness | None:
        run = self.run(parameters)
        return run if run and self.prop.is_violated(run.inputs, run.outputs) else None

    def repair(self, query: Query, parameters: Array) -> Witness | None:
        """A witness at or near a point that tolerances or rounding may have spoilt."""
        if witness := self.check(parameters):
            return witness
        for batch in self._neighbours(query, parameters):
            values = query.z(query.margins(batch))
            promising = np.argsort(values, kind="stable")[:NEIGHBOURS]
            for point in batch[promising[values[promising] <= query.clearance.max()]]:
                if witness := self.check(point):
                    return witness
        return None

    def _neighbours(self, query: Query, parameters: Array) -> Iterator[Array]:
        box = query.input_set
        point = parameters.clip(box.lower, box.upper)
        own_boxes = cases(query, query.formula)
        yield np.array([point] + [self._representable(point, c.lower, c.upper) for c in own_boxes])
        # Coarse binary grids make sums exact, which equalities and ties need.
        grids = 2.0 ** -np.arange(24, -1, -1)[:, None]
        yield (np.round(point / grids) * grids).clip(box.lower, box.upper)
        random = np.random.default_rng(0)
        width = box.upper - box.lower
        for distance in np.geomspace(1e-7, 1e-2, 6):
            faces = np.where(point - box.lower < box.upper - point, box.lower, box.upper)
            snapped = np.where(np.abs(point - faces) <= distance * width, faces, point)
            jitter = distance * width * random.uniform(-1, 1, (NEIGHBOURS, point.size))
            jitter[::2] *= snapped != faces
            batch = np.vstack([snapped, _towards_anchor(box, point, distance), snapped + jitter])
            yield batch.clip(box.lower, box.upper)

    def _representable(self, parameters: Array, lower: Array, upper: Array) -> Array:
        box = self.prop.input_set
        point = parameters.clip(lower, upper)
        if box.constraints:
            point = np.where(box.constraints.integral, point.round(), point)
        if box.deformation:
            return point
        nearest = point.astype(self.runtime.dtype)
        inward = np.nextafter(
            nearest, np.where(nearest < lower, np.inf, -np.inf).astype(nearest.dtype)
        )
        outside = (nearest < lower) | (nearest > upper)
        # An interval that holds no value of the model's type keeps the nearest one.
        return np.where(outside & (lower <= inward) & (inward <= upper), inward, nearest).astype(
            float
        )


def _towards_anchor(box: InputSet, point: Array, share: float) -> Array:
    """Step inside the rows. What lies within tolerance of the anchor goes all the way."""
    offset = point - box.anchor
    return box.anchor + (1 - share) * offset * (np.abs(offset) > share * (box.upper - box.lower))
