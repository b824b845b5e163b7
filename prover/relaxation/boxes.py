"""One linear bound on each of many small boxes at once. See docs/method.md, "Unions of boxes".

Arrays have a column for each box.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import assert_never

import numpy as np

from encoders.rounding import rounding_error
from networks.arrays import Array, fan_in
from networks.network import Affine, Max, Network, Node, Product, Relu, Smooth
from networks.rounding import ErrorModel

MOST_SIDES = 8  # Of a box. Its narrower sides count as errors.


@dataclass(frozen=True, eq=False)
class Form:
    """A tensor is `terms[0] + sides @ terms[1:]` plus a deviation, for sides in [-1, 1].

    The deviation is the sum of `slopes` times earlier ones, give or take `own`. It is at most
    `total`. An affine node has its weights for slopes.
    """

    terms: Array
    own: Array
    total: Array
    slopes: tuple[tuple[int, Array], ...] = ()

    @cached_property
    def reach(self) -> Array:
        reach = np.abs(self.terms[1:]).sum(axis=0) + self.total
        return reach + rounding_error(MOST_SIDES) * (reach + np.abs(self.terms[0]))

    @property
    def limits(self) -> tuple[Array, Array]:
        centre, reach = self.terms[0], self.reach
        return centre - reach, centre + reach

    @cached_property
    def size(self) -> Array:
        return np.abs(self.terms[0]) + self.reach


@np.errstate(all="ignore")
def linearise(
    network: Network, errors: ErrorModel | None, lower: Array, upper: Array, rounding: Array
) -> list[Form]:
    """Each tensor. `rounding` is how far that can take an input outside its box."""
    forms = [_inputs(lower, upper, rounding)]
    for node in network.nodes:
        forms.append(form := _next(node, forms, errors))
        if errors:  # A value that may overflow proves nothing.
            form.own[~(form.size < np.finfo(errors.dtype).max / 2)] = np.inf
    return forms


@np.errstate(all="ignore")
def least_of(network: Network, forms: list[Form], objective: Array) -> tuple[Array, Array]:
    """A bound on `objective @ outputs`, and the magnitude of that sum's terms in the last layer."""
    along, ours = (forms[-1].terms * objective).sum(axis=1), 2 * rounding_error(sum(network.sizes))
    least, on = along[0] - np.abs(along[1:]).sum(axis=0), {len(network.nodes): objective}
    for tensor in reversed(range(len(forms))):
        if (coefficients := on.pop(tensor, None)) is None:
            continue
        form, node = forms[tensor], network.nodes[tensor - 1] if tensor else None
        least -= np.einsum("nb,nb->b", np.abs(coefficients), form.own + ours * form.size)
        terms = node.terms if isinstance(node, Affine) else {}
        moved = [(source, weights.T @ coefficients) for source, weights in terms.items()]
        for source, each in moved + [(src, slopes * coefficients) for src, slopes in form.slopes]:
            on[source] = on[source] + each if source in on else each
    last = network.nodes[-1] if network.nodes else None
    sizes = _sum_of_sizes(last, forms) if isinstance(last, Affine) else forms[-1].size
    return np.nan_to_num(least, nan=-np.inf, neginf=-np.inf), (np.abs(objective) * sizes).sum(0)


def _inputs(lower: Array, upper: Array, rounding: Array) -> Form:
    radius, boxes = (upper - lower) / 2, np.arange(lower.shape[1])
    count = min(np.count_nonzero(radius, axis=0).max(), MOST_SIDES)
    terms = np.zeros((1 + count, *radius.shape))
    terms[0], own = (upper + lower) / 2, radius.copy()
    for side, rows in enumerate(np.argsort(-radius, axis=0)[:count], 1):
        terms[side, rows, boxes], own[rows, boxes] = radius[rows, boxes], 0
    own += rounding + rounding_error(0) * np.maximum(-lower, upper)
    return Form(terms, own, own)


def _next(node: Node, forms: list[Form], errors: ErrorModel | None) -> Form:
    match node:
        case Affine():
            return _affine(node, forms, errors)
        case Relu():
            lower, upper = (source := forms[node.source]).limits
            slope = np.nan_to_num(upper.clip(0) / (upper.clip(0) - lower.clip(None, 0)))
            most = np.maximum((1 - slope) * upper, -slope * lower).clip(0)
            return _between(node.source, source, slope, 0 * most, most)
        case Smooth():
            limits = (source := forms[node.source]).limits
            slope = node.curve.chord(*limits)
            least, most = node.curve.offsets(*limits, slope)
            error = node.curve.error(*limits, errors.dtype) if errors else 0
            return _between(node.source, source, slope, least - error, most + error)
        case Max():
            least, most = (side[node.groups].max(axis=1) for side in forms[node.source].limits)
            terms = np.zeros((len(forms[0].terms), *least.shape))
            terms[0] = (most + least) / 2
            own = (most - least) / 2 + rounding_error(0) * np.maximum(-least, most)
            return Form(terms, own, own)
        case Product():
            x, y = forms[node.source], forms[node.other]
            a, b = x.terms[0], y.terms[0]
            terms = b * x.terms + a * y.terms
            terms[0] = a * b
            own = x.reach * y.reach + 4 * rounding_error(0) * x.size * y.size
            if errors:
                own += 2 * errors.unit * x.size * y.size + np.finfo(errors.dtype).tiny
            total = np.abs(b) * x.total + np.abs(a) * y.total + own
            return Form(terms, own, total, ((node.source, b), (node.other, a)))
        case _:
            assert_never(node)


def _between(tensor: int, source: Form, slope: Array, least: Array, most: Array) -> Form:
    """A function that lies between `slope * a + least` and `slope * a + most`."""
    terms, sizes = slope * source.terms, np.abs(slope) * source.size + abs(least) + abs(most)
    terms[0] += (most + least) / 2
    own = (most - least) / 2 + rounding_error(0) * sizes
    return Form(terms, own, np.abs(slope) * source.total + own, ((tensor, slope),))


def _affine(node: Affine, forms: list[Form], errors: ErrorModel | None) -> Form:
    terms = np.zeros((len(forms[0].terms), len(node.bias), forms[0].own.shape[1]))
    terms[0] = node.bias[:, None]
    for source, weights in node.terms.items():
        for term, earlier in zip(terms, forms[source].terms, strict=True):
            term += weights @ earlier
    # Twice, for the backward pass too, whose sums run over the outputs.
    count = sum(map(fan_in, node.terms.values())) + len(node.terms) + len(node.bias)
    own = 2 * rounding_error(count) * _sum_of_sizes(node, forms)
    if errors and (rounding := node.rounding):
        columns = replace(
            rounding, bias_size=rounding.bias_size[:, None], floor=rounding.floor[:, None]
        )
        sizes = {source: forms[source].size for source in node.terms}
        own += ErrorModel(errors.dtype).error(node.absolute, columns, sizes)
    return Form(terms, own, sum((w @ forms[src].total for src, w in node.absolute.items()), own))


def _sum_of_sizes(node: Affine, forms: list[Form]) -> Array:
    terms = (weights @ forms[source].size for source, weights in node.absolute.items())
    return sum(terms, np.abs(node.bias[:, None]))
