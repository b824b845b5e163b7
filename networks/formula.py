"""Boolean formulas over linear inequalities in a network's inputs and outputs."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TypeAlias

from networks.arrays import Array
from networks.errors import InputError

Terms: TypeAlias = tuple[tuple[int, float], ...]


@dataclass(frozen=True, slots=True)
class _Part:
    """Large formulas are looked up often, so each part hashes its fields once."""

    _hash: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        values = tuple(getattr(self, name) for name in self.__match_args__)  # type: ignore[var-annotated]
        object.__setattr__(self, "_hash", hash(values))

    def __hash__(self) -> int:
        return self._hash

    def __bool__(self) -> bool:
        raise TypeError("a formula is neither true nor false; join formulas with any_of or all_of")


@dataclass(frozen=True, slots=True)
class Atom(_Part):
    """`sum(c * X[i]) + sum(c * Y[j]) + constant <= 0`, or `< 0` if strict.

    The left side is the atom's margin. Terms are (index, coefficient), sorted and never zero.
    """

    inputs: Terms
    outputs: Terms
    constant: float
    strict: bool = False
    __hash__ = _Part.__hash__


@dataclass(frozen=True, slots=True)
class And(_Part):
    parts: tuple["Formula", ...]
    __hash__ = _Part.__hash__


@dataclass(frozen=True, slots=True)
class Or(_Part):
    parts: tuple["Formula", ...]
    __hash__ = _Part.__hash__


Formula: TypeAlias = Atom | And | Or
TRUE = And(())
FALSE = Or(())


def at_most(
    limit: float,
    *,
    inputs: Mapping[int, float] | None = None,
    outputs: Mapping[int, float] | None = None,
    strict: bool = False,
) -> Formula:
    """The weighted sum of inputs and outputs, given as {index: coefficient}, is at most `limit`."""
    try:
        input_terms, output_terms, limit = _terms(inputs), _terms(outputs), float(limit)
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"expected a limit and {{index: coefficient}}: {error}") from error
    if not all(map(math.isfinite, (limit, *(value for _, value in input_terms + output_terms)))):
        raise InputError("a condition's limit and coefficients must be finite")
    if input_terms or output_terms:
        return Atom(input_terms, output_terms, -float(limit), strict)
    return TRUE if limit > 0 or (limit == 0 and not strict) else FALSE


def _terms(side: Mapping[int, float] | None) -> Terms:
    pairs = () if side is None else side.items()
    return tuple(sorted((operator.index(i), float(value)) for i, value in pairs if float(value)))


def all_of(parts: Iterable[Formula]) -> Formula:
    return _join(And, FALSE, parts)


def any_of(parts: Iterable[Formula]) -> Formula:
    return _join(Or, TRUE, parts)


def _join(kind: type[And] | type[Or], absorbing: Formula, parts: Iterable[Formula]) -> Formula:
    if not isinstance(parts, Iterable):
        raise InputError(f"expected a list of formulas, not {parts!r:.40}")
    flat: dict[Formula, None] = {}
    for part in parts:
        if type(part) is Atom:
            flat[part] = None
        else:
            flat |= dict.fromkeys(members(kind, checked(part)))
    if absorbing in flat:
        return absorbing
    return next(iter(flat)) if len(flat) == 1 else kind(tuple(flat))


def checked(formula: object) -> Formula:
    if not isinstance(formula, Formula):
        raise InputError(f"expected a formula, as at_most gives, not {formula!r:.40}")
    return formula


def members(kind: type[And] | type[Or], formula: Formula) -> tuple[Formula, ...]:
    """The conjuncts or the disjuncts of a formula, which may be just the formula itself."""
    return formula.parts if isinstance(formula, kind) else (formula,)


def negate(formula: Formula) -> Formula:
    if isinstance(formula, Atom):
        inputs = tuple((index, -value) for index, value in formula.inputs)
        outputs = tuple((index, -value) for index, value in formula.outputs)
        return Atom(inputs, outputs, -formula.constant, not formula.strict)
    join = any_of if isinstance(checked(formula), And) else all_of
    return join([negate(part) for part in formula.parts])


def substitute(formula: Formula, replace: Callable[[Atom], Formula]) -> Formula:
    """The formula with every atom replaced, simplified."""
    if isinstance(formula, Atom):
        return replace(formula)
    join = all_of if isinstance(formula, And) else any_of
    return join([substitute(part, replace) for part in formula.parts])


def atoms(formula: Formula) -> Iterator[Atom]:
    if isinstance(formula, Atom):
        yield formula
    else:
        for part in formula.parts:
            yield from atoms(part)


def disjuncts(formula: Formula, limit: int) -> list[Formula]:
    """At most `limit` formulas whose union is this one: conjunctions of atoms where that fits."""
    if isinstance(formula, Atom):
        return [formula]
    if isinstance(formula, Or):
        share = max(1, limit // max(1, len(formula.parts)))
        found = [piece for part in formula.parts for piece in disjuncts(part, share)]
        return found if len(found) <= limit else [formula]
    choices: list[list[Formula]] = [[]]
    kept: list[Formula] = []
    for part in formula.parts:
        pieces = disjuncts(part, limit // max(1, len(choices)))
        if len(pieces) == 1:
            kept += pieces
        else:
            choices = [[*choice, piece] for choice in choices for piece in pieces]
    return [all_of(kept + choice) for choice in choices]


def holds(formula: Formula, inputs: Array, outputs: Array) -> bool:
    """Evaluate on flat vectors in exact arithmetic, with no tolerance. NaN satisfies no atom."""
    if not isinstance(formula, Atom):
        test = all if isinstance(formula, And) else any
        return test(holds(part, inputs, outputs) for part in formula.parts)
    sides = (formula.inputs, inputs), (formula.outputs, outputs)
    terms = [(c, float(values[index])) for side, values in sides for index, c in side]
    left: Fraction | float
    if all(math.isfinite(value) for _, value in terms):
        left, right = (
            sum((Fraction(c) * Fraction(x) for c, x in terms), Fraction(0)),
            -formula.constant,
        )
    else:  # each term on the side where its factor is positive, so that infinity ties with itself
        infinite = [(c, value) for c, value in terms if not math.isfinite(value)]
        left, right = (sum(x for c, x in infinite if sign * c > 0) for sign in (1, -1))
    return left < right if formula.strict else left <= right
