"""A query's disjuncts, each with the part of the input box that it can apply to."""

from dataclasses import dataclass

import numpy as np

from networks.arrays import Array
from networks.formula import And, Atom, Formula, all_of, disjuncts, members
from networks.query import Query

# Past this many disjuncts, parts of the formula stay whole and go through max layers.
MOST_CASES = 512


@dataclass(frozen=True, eq=False)
class Case:
    """A violation of this case is a point of the box that satisfies the formula."""

    lower: Array
    upper: Array
    formula: Formula


def cases(query: Query, formula: Formula) -> list[Case]:
    """Cases that together cover every violation of `formula`, a part of the query's formula."""
    found = (_with_own_box(query, disjunct) for disjunct in disjuncts(formula, MOST_CASES))
    return [case for case in found if (case.lower <= case.upper).all()]


def _with_own_box(query: Query, disjunct: Formula) -> Case:
    lower, upper = query.input_set.lower, query.input_set.upper
    if query.input_set.deformation or query.input_set.constraints:
        return Case(lower, upper, disjunct)
    lower, upper, rest = lower.copy(), upper.copy(), []
    for part in members(And, disjunct):
        if not isinstance(part, Atom) or part.outputs or len(part.inputs) != 1:
            rest.append(part)
            continue
        ((index, coefficient),) = part.inputs
        if query.input_set.lower[index] == query.input_set.upper[index]:
            rest.append(part)  # The model may see this input rounded, outside the box.
            continue
        limit = -part.constant / coefficient
        if part.strict or abs(coefficient) != 1:
            # The box can only approximate this atom, so it errs outward and the atom stays.
            limit = np.nextafter(limit, coefficient * np.inf)
            rest.append(part)
        if coefficient > 0:
            upper[index] = min(upper[index], limit)
        else:
            lower[index] = max(lower[index], limit)
    return Case(lower, upper, all_of(rest) if rest else disjunct)
