"""Input sets that are not boxes: bounds that follow from linear rows, and equalities."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from networks.arrays import Array
from networks.formula import And, Atom, Formula, Or, all_of, members, negate
from networks.input_set import Constraints, InputSet

# Derived bounds are widened, which is harmless: the rows that imply them still apply.
ROUNDING_SLACK, LP_SLACK = 1e-10, 1e-6
ANCHOR_BITS, MOST_MENDING_WORK = 12, 2e9
LP_OPTIMAL = 0


def bound_by_rows(conjuncts: list[Formula], lower: Array, upper: Array) -> tuple[Array, Array]:
    """Fill in infinite bounds with those that linear constraints among the inputs imply."""
    if np.isfinite([lower, upper]).all():
        return lower, upper
    rows: list[Formula] = [*_input_rows(conjuncts)]
    if rows:
        matrix, limits = _matrix(_input_rows(rows), lower.size)
        lower, upper = _by_lp(matrix, limits, *_by_propagation(matrix, limits, lower, upper))
    for union in conjuncts:
        if isinstance(union, Or) and union.parts:
            low, high = np.full_like(lower, np.inf), np.full_like(upper, -np.inf)
            for branch in union.parts:
                box = bound_by_rows([*rows, *members(And, branch)], lower, upper)
                low, high = np.minimum(low, box[0]), np.maximum(high, box[1])
            lower, upper = np.maximum(lower, low), np.minimum(upper, high)
    return lower, upper


def _input_rows(conjuncts: list[Formula] | tuple[Formula, ...]) -> list[Atom]:
    return [part for part in conjuncts if isinstance(part, Atom) and not part.outputs]


def _matrix(rows: list[Atom], size: int) -> tuple[sparse.csr_array, Array]:
    columns, values = zip(*(term for row in rows for term in row.inputs), strict=True)
    starts = np.cumsum([0, *(len(row.inputs) for row in rows)])
    limits = np.array([-row.constant for row in rows])
    return sparse.csr_array((values, columns, starts), (len(rows), size)), limits


def _by_propagation(
    matrix: sparse.csr_array, limits: Array, lower: Array, upper: Array
) -> tuple[Array, Array]:
    """A row bounds one of its inputs once all its other terms have a least value."""
    entries = matrix.tocoo()
    row, column, value = entries.row, entries.col, entries.data
    side = (value > 0).astype(int)
    bounds = np.array([-lower, upper])
    while True:
        least = -abs(value) * bounds[1 - side, column]
        unbounded = np.isinf(least)
        least[unbounded] = 0
        usable = (np.bincount(row, unbounded)[row] == unbounded) & np.isinf(bounds[side, column])
        slack = ROUNDING_SLACK * (np.bincount(row, abs(least)) + abs(limits))
        implied = ((limits + slack - np.bincount(row, least))[row] + least) / abs(value)
        usable &= np.isfinite(implied)
        if not usable.any():
            return -bounds[0], bounds[1]
        np.minimum.at(bounds, (side[usable], column[usable]), implied[usable])


def _by_lp(
    matrix: sparse.csr_array, limits: Array, lower: Array, upper: Array
) -> tuple[Array, Array]:
    bounds = np.column_stack([lower, upper])
    used = np.isin(np.arange(lower.size), matrix.indices)
    for index, side in np.argwhere(np.isinf(bounds) & used[:, None]):
        from scipy.optimize import linprog

        sign = 1 if side else -1
        result = linprog(-sign * np.eye(1, lower.size, index)[0], matrix, limits, bounds=bounds)
        if result.status != LP_OPTIMAL:
            break
        bounds[index, side] = result.x[index] + sign * LP_SLACK * (1 + abs(result.x).max())
    return bounds[:, 0], bounds[:, 1]


def extract_equalities(box: InputSet, formula: Formula) -> tuple[InputSet, Formula]:
    """Move equalities among inputs into the set: as atoms they would leave no margin to prove."""
    conjuncts = members(And, formula)
    rows = [row for row in _input_rows(conjuncts) if not row.strict]
    opposites = {negate(replace(row, strict=True)) for row in rows}
    paired = dict.fromkeys(row for row in rows if row in opposites)
    if not paired:
        return box, formula
    matrix, totals = _matrix([row for row in paired if row.inputs[0][1] > 0], box.lower.size)
    if (centre := _centre(box, matrix, totals)) is None:
        return box, formula
    plain = Constraints(matrix, totals, totals, np.zeros(box.lower.size, bool), centre)
    constrained = replace(box, constraints=plain)
    if constrained.satisfies_constraints(short := _with_few_digits(box, plain)):
        constrained = replace(box, constraints=replace(plain, anchor=short))
    return constrained, all_of(part for part in conjuncts if part not in paired)


def _centre(box: InputSet, matrix: sparse.csr_array, totals: Array) -> Array | None:
    """The solution that is deepest inside the box, if there is any."""
    from scipy.optimize import linprog

    size = box.lower.size
    identity, widths = sparse.eye_array(size), sparse.csr_array((box.upper - box.lower)[:, None])
    result = linprog(
        -np.eye(1, size + 1, size)[0],
        sparse.block_array([[-identity, widths], [identity, widths]]),
        np.concatenate([-box.lower, box.upper]),
        sparse.hstack([matrix, sparse.csr_array((len(totals), 1))]),
        totals,
        [(None, None)] * size + [(0, 0.5)],
    )
    return result.x[:size].clip(box.lower, box.upper) if result.status == LP_OPTIMAL else None


def _with_few_digits(box: InputSet, rows: Constraints) -> Array:
    """The anchor on a binary grid, where rows with simple coefficients can hold exactly."""
    from scipy.linalg import qr
    from scipy.sparse.csgraph import connected_components

    widths = box.upper - box.lower
    step = np.ldexp(1.0, np.frexp(widths)[1] - ANCHOR_BITS)
    point = (np.round(rows.anchor / step) * step).clip(box.lower, box.upper)
    errors = rows.upper - rows.matrix @ point
    graph = sparse.block_array([[None, rows.matrix], [rows.matrix.T, None]])
    of_row, of_column = np.split(connected_components(graph != 0)[1], [len(errors)])
    for group in np.unique(of_row[errors != 0]):  # Rows that share no input are mended apart.
        own, columns = np.flatnonzero(of_row == group), np.flatnonzero(of_column == group)
        if len(own) ** 2 * len(columns) <= MOST_MENDING_WORK:
            matrix = rows.matrix[own][:, columns].toarray()
            pivots = qr(matrix * widths[columns], mode="r", pivoting=True)[1][: len(own)]
            point[columns[pivots]] += np.linalg.lstsq(matrix[:, pivots], errors[own])[0]
    return point.astype(np.float32).astype(float).clip(box.lower, box.upper)
