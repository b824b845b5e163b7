"""A query's disjuncts, each with the part of the input box that it can apply to."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from networks.arrays import Array
from networks.formula import FALSE, And, Atom, Formula, Or, all_of, any_of, disjuncts, members
from networks.input_set import InputSet
from networks.property import Property
from networks.query import Query

# A formula is multiplied out to this many disjuncts. Other parts go whole through max layers.
MOST_CASES = 512
MOST_BOXES = 16  # Past this many, a query about them all costs more than one about each.


@dataclass(frozen=True, eq=False)
class Case:
    """A violation of this case is a point of the box that satisfies the formula."""

    lower: Array
    upper: Array
    formula: Formula
    box_key: bytes = b""  # Equal for cases with one box.


def cases(query: Query, formula: Formula) -> list[Case]:
    """Cases that together cover every violation of `formula`, a part of the query's formula."""
    limit = max(MOST_CASES, len(members(Or, formula)))
    found = (_with_own_box(query.input_set, each) for each in disjuncts(formula, limit))
    return [case for case in found if case]


def pieces(prop: Property) -> list[Property]:
    """A long union of boxes as a property for each box. Any other property stays whole."""
    conjuncts, box = members(And, prop.violation), prop.input_set
    union = max(conjuncts, key=lambda part: len(members(Or, part)), default=FALSE)
    if len(members(Or, union)) <= MOST_BOXES:
        return [prop]
    groups: dict[bytes, list[Case]] = defaultdict(list)
    for case in filter(None, (_with_own_box(box, part) for part in members(Or, union))):
        groups[case.box_key].append(case)
    if len(groups) <= MOST_BOXES:
        return [prop]
    shared = [part for part in conjuncts if part is not union]
    return [
        replace(
            prop,
            input_set=InputSet(group[0].lower, group[0].upper),
            violation=all_of([*shared, any_of(case.formula for case in group)]),
        )
        for group in groups.values()
    ]


def _with_own_box(box: InputSet, disjunct: Formula) -> Case | None:
    """None if the box is empty."""
    if box.deformation or box.constraints:
        return Case(box.lower, box.upper, disjunct)
    limits, rest = [], []
    for part in members(And, disjunct):
        if not isinstance(part, Atom) or part.outputs or len(part.inputs) != 1:
            rest.append(part)
            continue
        ((index, coefficient),) = part.inputs
        if box.lower[index] == box.upper[index]:
            rest.append(part)  # The model may see this input rounded, outside the box.
            continue
        limit = -part.constant / coefficient
        if part.strict or abs(coefficient) != 1:
            # The box can only approximate this atom, so it errs outward and the atom stays.
            limit = math.nextafter(limit, coefficient * math.inf)
            rest.append(part)
        limits.append((index, coefficient > 0, limit))
    if not limits:
        return Case(box.lower, box.upper, disjunct)
    lower, upper = box.lower.tolist(), box.upper.tolist()
    for index, is_upper, limit in limits:
        if is_upper:
            upper[index] = min(upper[index], limit)
        else:
            lower[index] = max(lower[index], limit)
    own = np.array([lower, upper])
    formula = all_of(rest) if rest else disjunct
    return Case(own[0], own[1], formula, own.tobytes()) if (own[0] <= own[1]).all() else None
