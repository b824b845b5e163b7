"""What VNN-LIB's operators mean. Arithmetic is exact until an inequality becomes an atom."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce
from itertools import pairwise
from typing import Any, TypeAlias

from networks.errors import InputError
from networks.formula import Atom, Formula, all_of, any_of, at_most, negate
from networks.vnnlib.limits import MAX_NUMBER_BITS

# ("X", index) or ("Y", index), and CONSTANT for the term without a variable.
Variable: TypeAlias = tuple[str, int]
Sum: TypeAlias = dict[Variable, Fraction | int]
CONSTANT = ("", 0)


def _checked(number: Fraction | int) -> Fraction | int:
    if max(number.numerator.bit_length(), number.denominator.bit_length()) > MAX_NUMBER_BITS:
        raise InputError("a number is out of range")
    return number


def _add(terms: list[Sum]) -> Sum:
    total: Sum = {}
    for term in terms:
        for variable, value in term.items():
            total[variable] = _checked(total[variable] + value) if variable in total else value
    return {variable: value for variable, value in total.items() if value}


def _subtract(terms: list[Sum]) -> Sum:
    kept = int(len(terms) > 1)
    negated = [{variable: -value for variable, value in term.items()} for term in terms[kept:]]
    return _add(terms[:kept] + negated)


def _is_constant(term: Sum) -> bool:
    return term.keys() <= {CONSTANT}


def _multiply(left: Sum, right: Sum) -> Sum:
    if not _is_constant(left):
        left, right = right, left
    if not _is_constant(left):
        raise InputError("a product of variables is nonlinear; only linear terms are supported")
    factor = left.get(CONSTANT, 0)
    return {variable: _checked(value * factor) for variable, value in right.items() if factor}


def _divide(left: Sum, right: Sum) -> Sum:
    if not _is_constant(right):
        raise InputError("division by a variable is nonlinear; only linear terms are supported")
    if not right.get(CONSTANT):
        raise InputError("division by zero")
    return _multiply(left, {CONSTANT: 1 / Fraction(right[CONSTANT])})


def _less(left: Sum, right: Sum, strict: bool = False, inward: bool = True) -> Formula:
    margin = _subtract([left, right])
    limit = -margin.pop(CONSTANT, 0)
    sides: dict[str, dict[int, Any]] = {"X": {}, "Y": {}}
    for (side, index), value in margin.items():
        if not float(value):
            raise InputError("a number is out of range")
        sides[side][index] = value
    if len(margin) == 1 and sides["X"]:
        [(index, factor)] = sides["X"].items()
        exact = limit if factor in (1, -1) else Fraction(limit, abs(factor))
        bound = float(exact)
        if inward and bound != exact:  # then no float lies on the boundary, strict or not
            bound, strict = (bound if bound < exact else math.nextafter(bound, -math.inf)), False
        return Atom(((index, 1.0 if factor > 0 else -1.0),), (), -bound, strict)
    return at_most(float(limit), inputs=sides["X"], outputs=sides["Y"], strict=strict)


def _equal(left: Sum, right: Sum) -> Formula:
    # Rounded inward from both sides, 3 * X = 1 would leave X no value.
    return all_of([_less(left, right, inward=False), _less(right, left, inward=False)])


def _chain(relation: Callable[[Sum, Sum], Formula], terms: list[Sum]) -> Formula:
    links = [relation(left, right) for left, right in pairwise(terms)]
    return links[0] if len(links) == 1 else all_of(links)


def _implies(parts: list[Formula]) -> Formula:
    return any_of([*map(negate, parts[:-1]), parts[-1]])


_at_most = partial(_chain, _less)
_below = partial(_chain, partial(_less, strict=True))
# name: (whether it takes numbers rather than conditions, fewest arguments, most, meaning)
OPERATORS: dict[str, tuple[bool, int, float, Callable[[list], Any]]] = {
    "+": (True, 1, math.inf, _add),
    "-": (True, 1, math.inf, _subtract),
    "*": (True, 1, math.inf, partial(reduce, _multiply)),
    "/": (True, 2, math.inf, partial(reduce, _divide)),
    "<=": (True, 2, math.inf, _at_most),
    "<": (True, 2, math.inf, _below),
    ">=": (True, 2, math.inf, lambda terms: _at_most(terms[::-1])),
    ">": (True, 2, math.inf, lambda terms: _below(terms[::-1])),
    "=": (True, 2, math.inf, partial(_chain, _equal)),
    "==": (True, 2, math.inf, partial(_chain, _equal)),
    "!=": (True, 2, 2, lambda terms: negate(_equal(*terms))),
    "distinct": (True, 2, 2, lambda terms: negate(_equal(*terms))),
    "and": (False, 0, math.inf, all_of),
    "or": (False, 0, math.inf, any_of),
    "not": (False, 1, 1, lambda parts: negate(*parts)),
    "=>": (False, 2, math.inf, _implies),
    "assert": (False, 1, 1, lambda parts: parts[0]),
}


def apply(operator: str, arguments: list) -> Sum | Formula:
    numeric, fewest, most, meaning = OPERATORS[operator]
    if not fewest <= len(arguments) <= most:
        amount = f"{'' if fewest == most else 'at least '}{fewest} argument{'s' * (fewest > 1)}"
        raise InputError(f"{operator!r} takes {amount}, not {len(arguments)}; check the brackets")
    if any((kind is dict) != numeric for kind in set(map(type, arguments))):
        wanted, found = ("numbers", "a condition") if numeric else ("conditions", "a number")
        raise InputError(f"{operator!r} takes {wanted}, but was given {found}")
    try:
        return meaning(arguments)
    except OverflowError as error:
        raise InputError("a number is out of range") from error
