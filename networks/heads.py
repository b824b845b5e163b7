"""Restating a property of a softmax's or sigmoid's outputs as one of its inputs, the logits.

See docs/method.md, "Heads". Errors are in units of the type's roundoff u.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import cast

import numpy as np

from networks.errors import InputError
from networks.formula import (
    FALSE,
    TRUE,
    And,
    Atom,
    Formula,
    Or,
    all_of,
    any_of,
    at_most,
    members,
    negate,
    substitute,
)
from networks.network import Head

# Absolute. onnxruntime 1.32 is off by at most 2.99 over every float32, and by 1.5 on samples of
# float64. It can exceed 1.
SIGMOID_ERROR = 8
# Relative, in one class's exponential and division. Samples show 2.1 in float32, 3.4 in float64.
SOFTMAX_ERROR = 16
WIDEST_SIGMOID_TIE = 0.5

_LINEAR_BEFORE = {
    "sigmoid": "thresholds on one output and comparisons of two",
    "softmax": "comparisons of two classes",
    "log_softmax": "comparisons of classes",
}


def without_head(
    formula: Formula, head: Head | None, outputs: int = 0, dtype: type[np.floating] | None = None
) -> Formula:
    """A formula on the `outputs` logits that every violation satisfies, with the head in `dtype`.

    With no `dtype` the head is exact, and the two formulas are equivalent.
    """
    if head is None:
        return formula
    if gives_index(head):
        return without_head(_by_winner(formula, outputs), before_index(head), outputs, dtype)
    unit, tiny = (np.finfo(dtype).epsneg, np.finfo(dtype).tiny) if dtype else (0, 0)
    return _Head(head, outputs, float(unit), float(tiny)).restate(formula)


def gives_index(head: Head | None) -> bool:
    """Whether the model's one output is the position of its highest score."""
    return head is not None and head.startswith("argmax")


def before_index(head: Head | None) -> Head | None:
    """The head that gives the scores."""
    return None if head in (None, "argmax") else cast(Head, str(head).removeprefix("argmax of "))


def _by_winner(formula: Formula, classes: int) -> Formula:
    """A formula on an index as one on the scores. The first of equal scores wins."""

    def given(winner: int, atom: Atom) -> Formula:
        limit = -Fraction(atom.constant) - sum(Fraction(c) * winner for _, c in atom.outputs)
        return at_most(float(limit), inputs=dict(atom.inputs), strict=atom.strict)

    def wins(k: int) -> Formula:
        others = (j for j in range(classes) if j != k)
        return all_of(at_most(0, outputs={j: 1, k: -1}, strict=j < k) for j in others)

    winners: dict[Formula, set[int]] = defaultdict(set)
    for winner in range(classes):
        winners[substitute(formula, partial(given, winner))].add(winner)
    winners.pop(FALSE, None)
    parts = []
    for rest, among in winners.items():
        losers = set(range(classes)) - among
        if len(losers) <= 1:
            parts.append(all_of([rest, *(negate(wins(k)) for k in losers)]))
        else:
            parts.append(all_of([rest, any_of(map(wins, sorted(among)))]))
    return any_of(parts)


@dataclass(frozen=True)
class _Head:
    kind: Head
    classes: int
    unit: float
    tiny: float

    def restate(self, formula: Formula) -> Formula:
        if isinstance(formula, Atom):
            return self._atom(formula, underflows=True)
        complete = self._complete_comparisons(formula)
        parts = [
            self._atom(part, part not in complete) if isinstance(part, Atom) else self.restate(part)
            for part in formula.parts
        ]
        return all_of(parts) if isinstance(formula, And) else any_of(parts)

    def _complete_comparisons(self, formula: And | Or) -> set[Atom]:
        """Atoms that say "j is the top of all" or "i is not the top": underflow adds nothing."""
        shared_sign = -1 if isinstance(formula, And) else 1
        rivals: dict[int, dict[int, Atom]] = defaultdict(dict)
        for atom in formula.parts:
            if isinstance(atom, Atom) and _is_comparison(atom):
                (shared, _), (rival, _) = sorted(atom.outputs, key=lambda t: -shared_sign * t[1])
                rivals[shared][rival] = atom
        full = (group for group in rivals.values() if len(group) == self.classes - 1)
        return {atom for group in full for atom in group.values()}

    def _atom(self, atom: Atom, underflows: bool) -> Formula:
        if not atom.outputs:
            return atom
        factors = [Fraction(factor) for _, factor in atom.outputs]
        restated = None
        if self.kind == "log_softmax":
            if sum(factors) == 0:  # what the head subtracts from every logit cancels
                restated = self._shifted(atom, underflows)
        elif atom.inputs:
            pass
        elif self.kind == "sigmoid" and len(factors) == 1:
            restated = self._threshold(atom.outputs[0][0], factors[0], Fraction(atom.constant))
            if isinstance(restated, Atom) and not self.unit:
                restated = replace(restated, strict=atom.strict)
        elif self.kind == "sigmoid" and _is_comparison(atom):
            restated = self._sigmoids_compared(atom)
        elif self.kind == "softmax" and _is_ratio(atom):
            (i, first), (j, _) = atom.outputs
            sign = math.copysign(1, first)
            constant = sign * _log(-factors[0] / factors[1])
            ratio = replace(atom, outputs=((i, sign), (j, -sign)), constant=constant)
            restated = self._shifted(ratio, underflows)
        else:
            restated = self._regardless(atom)
        if restated is None:
            names = ", ".join(f"Y_{index}" for index, _ in atom.outputs[:4])
            raise InputError(
                f"the network ends in {self.kind}, and the property's condition on {names} is not "
                f"linear before it; only {_LINEAR_BEFORE[self.kind]} can be verified"
            )
        return restated

    @property
    def _error(self) -> Fraction:
        """The most by which one probability is off."""
        units = SIGMOID_ERROR if self.kind == "sigmoid" else 2 * (self.classes + SOFTMAX_ERROR)
        return units * Fraction(self.unit)

    def _threshold(self, index: int, factor: Fraction, constant: Fraction) -> Formula:
        """What `factor * y[index] + constant <= 0` needs of the logits."""
        sign = 1 if factor > 0 else -1
        limit = -constant / factor + sign * self._error
        if self.kind == "softmax" and sign > 0:  # near 0 the error is relative, until underflow
            limit = 2 * (-constant / factor) + 4 * self.classes * Fraction(self.tiny)
            limit *= constant <= 0
        if not 0 < limit < 1:
            return TRUE if (limit >= 1) == (sign > 0) else FALSE
        logit = _log(limit / (1 - limit))
        if self.kind == "sigmoid":
            return at_most(sign * logit, outputs={index: sign})
        if sign > 0:
            return self._trails(index, logit + math.log(self.classes))
        return all_of(at_most(-logit, outputs={index: -1, k: 1}) for k in self._others(index))

    def _regardless(self, atom: Atom) -> Formula | None:
        """For an atom whose truth is the same for all outputs strictly between 0 and 1.

        A running head reaches 0 and 1, so a false atom needs each output to be at its extreme.
        """
        constant, terms = Fraction(atom.constant), [(k, Fraction(f)) for k, f in atom.outputs]
        if constant + sum(factor for _, factor in terms if factor > 0) <= 0:
            return TRUE
        if constant + sum(factor for _, factor in terms if factor < 0) < 0:
            return None
        if not self.unit:
            return FALSE
        lowest = -self._error if self.kind == "sigmoid" else 0
        least = {k: min(factor * lowest, factor * (1 + self._error)) for k, factor in terms}
        total = constant + sum(least.values())
        return all_of(self._threshold(k, factor, total - least[k]) for k, factor in terms)

    def _sigmoids_compared(self, atom: Atom) -> Formula:
        """y[i] <= y[j] lets logit i lead by a gap that widens as the two saturate."""
        if not self.unit:
            return atom
        (j, _), (i, _) = sorted(atom.outputs, key=lambda term: term[1])
        error = 2 * float(self._error)
        steps: list[Formula] = []
        saturated: tuple[Formula, ...] = (TRUE,)
        for gap in (math.sqrt(error), WIDEST_SIGMOID_TIE):
            close = at_most(gap, outputs={i: 1, j: -1})
            steps += [all_of([side, close]) for side in saturated]
            # Short of this reach, the sigmoid is steep enough to tell logits `gap` apart.
            reach = 2 * math.acosh(math.sqrt(-math.expm1(-gap) / error) / 2)
            saturated = at_most(-reach, outputs={i: 1}), at_most(-reach, outputs={j: -1})
        return any_of([*steps, *saturated])

    def _shifted(self, atom: Atom, underflows: bool) -> Formula:
        """For an atom on logarithms of probabilities, whose factors add up to zero."""
        if not self.unit:
            return atom
        depth = -math.log(self.tiny)
        # Subtracting the top logit rounds; so do a logarithm and the subtraction of its sum.
        error = self.unit * (SOFTMAX_ERROR + depth * (1 if self.kind == "softmax" else 6))
        error *= sum(abs(factor) for _, factor in atom.outputs)
        close = replace(atom, constant=math.nextafter(atom.constant - error, -math.inf))
        # Where y[j] must be at least y[i], it underflows only if y[i] does.
        ordered = len(atom.outputs) == 2 and not atom.inputs and atom.constant >= 0
        exposed = [k for k, factor in atom.outputs if underflows and (factor > 0 or not ordered)]
        lead = math.log(16 * self.classes) - depth
        return _weakest([close, *(self._trails(k, lead) for k in exposed)])

    def _trails(self, index: int, lead: float) -> Formula:
        """Class `index` leads some other by at most `lead`."""
        return any_of(at_most(lead, outputs={index: 1, k: -1}) for k in self._others(index))

    def _others(self, index: int) -> Iterable[int]:
        return (k for k in range(self.classes) if k != index)


def _weakest(parts: list[Formula]) -> Formula:
    """The disjunction of atoms, without those that imply another with the same terms."""
    weakest: dict[object, Atom] = {}
    for atom in members(Or, any_of(parts)):
        assert isinstance(atom, Atom)
        key = atom.inputs, atom.outputs
        weakest[key] = min(weakest.get(key, atom), atom, key=lambda each: each.constant)
    return any_of(replace(atom, strict=False) for atom in weakest.values())


def _is_ratio(atom: Atom) -> bool:
    signs = sorted(factor > 0 for _, factor in atom.outputs)
    return signs == [False, True] and not atom.inputs and not atom.constant


def _is_comparison(atom: Atom) -> bool:
    return _is_ratio(atom) and atom.outputs[0][1] == -atom.outputs[1][1]


def _log(value: Fraction) -> float:
    if 1e-300 < value < 1e300:
        return math.log1p(value - 1) if 0.5 < value < 2 else math.log(value)
    return math.log(value.numerator) - math.log(value.denominator)
