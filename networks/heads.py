"""Restating a property of a softmax's or sigmoid's outputs as one of its inputs, the logits."""

import math
from dataclasses import replace
from fractions import Fraction

from networks.errors import InputError
from networks.formula import FALSE, TRUE, Atom, Formula, substitute
from networks.network import Head


def without_head(formula: Formula, head: Head | None) -> Formula:
    """The formula that is equivalent, over the reals, on the outputs before the head."""
    if head is None:
        return formula
    restate, survivors = _RULES[head]

    def on_logits(atom: Atom) -> Formula:
        restated = restate(atom) if atom.outputs else atom
        if restated is None:
            names = ", ".join(f"Y_{index}" for index, _ in atom.outputs[:4])
            raise InputError(
                f"the network ends in {head}, and the property's condition on {names} is not "
                f"linear before it; only {survivors} can be verified"
            )
        return restated

    return substitute(formula, on_logits)


def _sigmoid(atom: Atom) -> Formula | None:
    if atom.inputs:
        return None
    match atom.outputs:
        case [(index, factor)]:
            threshold = -Fraction(atom.constant) / Fraction(factor)
            if not 0 < threshold < 1:
                return _regardless(atom)
            logit = _log(threshold / (1 - threshold))
            sign = math.copysign(1, factor)
            return replace(atom, outputs=((index, sign),), constant=-sign * logit)
        case [(_, first), (_, second)] if first == -second and not atom.constant:
            return atom
    return _regardless(atom)


def _softmax(atom: Atom) -> Formula | None:
    if atom.inputs:
        return None
    match atom.outputs:
        case [(i, first), (j, second)] if (first > 0) != (second > 0) and not atom.constant:
            sign = math.copysign(1, first)
            ratio = _log(-Fraction(first) / Fraction(second))
            return replace(atom, outputs=((i, sign), (j, -sign)), constant=sign * ratio)
    return _regardless(atom)


def _log_softmax(atom: Atom) -> Formula | None:
    """The head subtracts one number from every logit, which cancels in a difference."""
    return atom if sum(Fraction(factor) for _, factor in atom.outputs) == 0 else None


def _regardless(atom: Atom) -> Formula | None:
    """The atom's truth, if it is the same for all outputs strictly between 0 and 1."""
    constant, factors = Fraction(atom.constant), [Fraction(factor) for _, factor in atom.outputs]
    if constant + sum(factor for factor in factors if factor > 0) <= 0:
        return TRUE
    if constant + sum(factor for factor in factors if factor < 0) >= 0:
        return FALSE
    return None


def _log(value: Fraction) -> float:
    if 0.5 < value < 2:
        return math.log1p(value - 1)
    return math.log(value.numerator) - math.log(value.denominator)


_RULES = {
    "sigmoid": (_sigmoid, "thresholds on one output and comparisons of two"),
    "softmax": (_softmax, "comparisons of two classes"),
    "log_softmax": (_log_softmax, "comparisons of classes"),
}
