"""Writing a property as VNN-LIB 1.0, in the plain style of VNN-COMP's benchmarks."""

from pathlib import Path

import numpy as np

from networks.errors import InputError
from networks.files import write_bytes
from networks.formula import FALSE, TRUE, And, Atom, Formula, Or, all_of, atoms, members
from networks.property import Property


def write_vnnlib(property: Property, path: str | Path) -> None:
    if not isinstance(property, Property):
        raise InputError(f"expected a Property, not {property!r:.40}")
    inputs, violation = property.input_set, property.violation
    if inputs.deformation or (inputs.constraints and inputs.constraints.integral.any()):
        raise InputError("VNN-LIB cannot express a deformation or whole-number parameters")
    used = [index for atom in atoms(violation) for index, _ in atom.outputs]
    outputs = property.output_size or max(used, default=-1) + 1
    lines = [f"(declare-const X_{index} Real)" for index in range(inputs.input_size)]
    lines += [f"(declare-const Y_{index} Real)" for index in range(outputs)]
    lines += ["", "; The inputs"]
    for index, (lower, upper) in enumerate(zip(inputs.lower, inputs.upper, strict=True)):
        lines.append(f"(assert (<= X_{index} {_number(upper)}))")
        lines.append(f"(assert (>= X_{index} {_number(lower)}))")
    if inputs.constraints:
        lines += map(_assertion, members(And, all_of(inputs.constraints.as_formulas())))
    lines += ["", "; The violation", *map(_assertion, members(And, violation)), ""]
    write_bytes(path, "\n".join(lines).encode())


def _assertion(formula: Formula) -> str:
    if not isinstance(formula, Or) or formula == FALSE:
        return f"(assert {_condition(formula)})"
    # Other verifiers expect an `and` in every branch, even around a single comparison.
    branches = (_condition(And(members(And, part))) for part in formula.parts)
    return "\n".join(["(assert (or", *(f"    {branch}" for branch in branches), "))"])


def _condition(formula: Formula) -> str:
    if isinstance(formula, Atom):
        return _comparison(formula)
    if not formula.parts:
        return "(<= 0.0 1.0)" if formula == TRUE else "(<= 1.0 0.0)"
    operator = "and" if isinstance(formula, And) else "or"
    return f"({operator} {' '.join(map(_condition, formula.parts))})"


def _comparison(atom: Atom) -> str:
    terms = [(f"X_{index}", value) for index, value in atom.inputs]
    terms += [(f"Y_{index}", value) for index, value in atom.outputs]
    less, greater = ("<", ">") if atom.strict else ("<=", ">=")
    match sorted(terms, key=lambda term: term[1]):
        case [(name, -1)]:
            return f"({greater} {name} {_number(atom.constant)})"
        case [(larger, -1), (smaller, 1)] if not atom.constant:
            return f"({greater} {larger} {smaller})"
    products = [name if value == 1 else f"(* {_number(value)} {name})" for name, value in terms]
    total = products[0] if len(products) == 1 else f"(+ {' '.join(products)})"
    return f"({less} {total} {_number(-atom.constant)})"


def _number(value: float) -> str:
    """The shortest decimal that reads back exactly. SMT-LIB has no exponents."""
    return np.format_float_positional(float(value) + 0.0, trim="0")
