"""Which margins a model needs, and on what scale, when only the sign of z is asked for."""

import math

import numpy as np

from encoders.expression import power_of_two_above
from networks.arrays import Array
from networks.formula import FALSE, TRUE, Formula, substitute
from networks.query import Query

WIDEST_RATIO = 256


def undecided(query: Query, lower: Array, upper: Array) -> tuple[Formula, float]:
    """The formula without the atoms that bounds decide, and the least bound on the false ones.

    Some atom always stays, so that there is an objective.
    """
    formula = query.still_open(lower)
    if formula == FALSE:
        return query.formula, math.inf
    true = upper < -query.clearance
    rest = substitute(formula, lambda atom: TRUE if true[query.positions[atom]] else atom)
    omitted_bound = float(lower[lower > query.clearance].min(initial=math.inf))
    return formula if rest == TRUE else rest, omitted_bound


def balancing_factors(widths: Array) -> Array:
    """Shrink margins that are far wider than the rest, or their tolerances would drown those."""
    return np.minimum(1, power_of_two_above(WIDEST_RATIO * widths.min() / widths))
