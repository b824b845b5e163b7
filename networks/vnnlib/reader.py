"""Reading a VNN-LIB file, and dividing its assertions between an input set and a formula."""

import math
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

from networks.arrays import Array
from networks.errors import InputError
from networks.files import blaming, read_bytes
from networks.formula import FALSE, TRUE, And, Atom, Formula, all_of, substitute
from networks.input_set import InputSet
from networks.property import Property
from networks.vnnlib.limits import MAX_BYTES
from networks.vnnlib.parser import Parser
from networks.vnnlib.polytopes import bound_by_rows, extract_equalities

# (index, sign): a bound on sign * X[index]
Limits: TypeAlias = dict[tuple[int, float], float]


def read_vnnlib(path: str | Path) -> Property:
    with blaming(path):
        parser = Parser(read_bytes(path, MAX_BYTES).decode("utf-8-sig", errors="replace"))
        parser.parse()
        inputs, outputs = parser.declared.sizes.values()
        if not inputs:
            raise InputError("no inputs are declared; is it a VNN-LIB file?")
        violation = all_of(parser.conjuncts)
        limits = _intersection([parser.limits, _limits(And(tuple(parser.conjuncts)), {})])
        lower, upper = np.full(inputs, -np.inf), np.full(inputs, np.inf)
        for (index, sign), limit in limits.items():
            (upper if sign > 0 else lower)[index] = sign * limit
        lower, upper = bound_by_rows(parser.conjuncts, lower, upper)
        if vacuous := _contradiction(parser.conjuncts, lower, upper):
            box, violation = InputSet(np.zeros(inputs), np.zeros(inputs)), FALSE
        else:
            remaining = substitute(violation, cache(partial(_unless_implied, limits)))
            box, violation = extract_equalities(InputSet(lower, upper), remaining)
        tensors, networks = tuple(parser.declared.tensors), parser.declared.networks
        real = {tensor.element.lower() for tensor in tensors} == {"real"}
        return Property(box, violation, outputs or None, real, tensors, networks, vacuous)


def _contradiction(conjuncts: list[Formula], lower: Array, upper: Array) -> str:
    """Why no input is possible, if so. Rounding inward can cross two bounds, by one float."""
    for index in np.flatnonzero(lower > upper).tolist():
        excluded = (
            Atom(((index, sign),), (), -sign * bound[index], strict=True)
            for sign, bound in ((1.0, lower), (-1.0, upper))
        )
        if np.nextafter(upper[index], np.inf) < lower[index] or set(excluded) & set(conjuncts):
            return f"the bounds of X_{index} leave it no possible value"
    return ""


def _limits(formula: Formula, known: dict[Atom, Limits]) -> Limits:
    """The bounds on single inputs that the formula implies: for a union of boxes, their hull."""
    if isinstance(formula, Atom):
        if (limits := known.get(formula)) is None:
            limits = known[formula] = _own_limit(formula)
        return limits
    parts = (_limits(part, known) for part in formula.parts)
    if isinstance(formula, And):
        return _intersection(parts)
    hull = next(parts, {})
    for part in parts:
        hull = {key: max(limit, part[key]) for key, limit in hull.items() if key in part}
    return hull


def _own_limit(atom: Atom) -> Limits:
    if atom.outputs or len(atom.inputs) != 1:
        return {}
    limit = -atom.constant  # the parser has scaled the coefficient to 1 or -1
    return {atom.inputs[0]: math.nextafter(limit, -math.inf) if atom.strict else limit}


def _intersection(parts: Iterable[Limits]) -> Limits:
    tightest: Limits = {}
    for part in parts:
        for key, limit in part.items():
            if limit < tightest.get(key, math.inf):
                tightest[key] = limit
    return tightest


def _unless_implied(box: Limits, atom: Atom) -> Formula:
    implied = any(box.get(key, math.inf) <= limit for key, limit in _own_limit(atom).items())
    return TRUE if implied else atom
