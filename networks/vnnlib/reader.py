"""Reading a VNN-LIB file, and dividing its assertions between an input set and a formula."""

import math
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

from networks.errors import InputError
from networks.files import blaming, read_bytes
from networks.formula import TRUE, And, Atom, Formula, all_of, substitute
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
        limits = _intersection([parser.limits, *map(_limits, parser.conjuncts)])
        lower, upper = np.full(inputs, -np.inf), np.full(inputs, np.inf)
        for (index, sign), limit in limits.items():
            (upper if sign > 0 else lower)[index] = sign * limit
        box = InputSet(*bound_by_rows(parser.conjuncts, lower, upper))
        remaining = substitute(all_of(parser.conjuncts), partial(_unless_implied, limits))
        tensors = tuple(parser.declared.tensors)
        real = {tensor.element.lower() for tensor in tensors} == {"real"}
        return Property(*extract_equalities(box, remaining), outputs or None, real, tensors)


def _limits(formula: Formula) -> Limits:
    """The bounds on single inputs that the formula implies: for a union of boxes, their hull."""
    if isinstance(formula, Atom):
        if formula.outputs or len(formula.inputs) != 1:
            return {}
        limit = -formula.constant  # the parser has scaled the coefficient to 1 or -1
        return {formula.inputs[0]: math.nextafter(limit, -math.inf) if formula.strict else limit}
    parts = [_limits(part) for part in formula.parts]
    if isinstance(formula, And) or not parts:
        return _intersection(parts)
    shared = set(parts[0]).intersection(*parts)
    return {key: max(part[key] for part in parts) for key in shared}


def _intersection(parts: list[Limits]) -> Limits:
    tightest: Limits = {}
    for part in parts:
        for key, limit in part.items():
            if limit < tightest.get(key, math.inf):
                tightest[key] = limit
    return tightest


def _unless_implied(box: Limits, atom: Atom) -> Formula:
    implied = any(box.get(key, math.inf) <= limit for key, limit in _limits(atom).items())
    return TRUE if implied else atom
