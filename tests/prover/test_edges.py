"""Degenerate networks, sets and formulas. The answers are worked out by hand."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from networks.formula import FALSE, TRUE, all_of, any_of, at_most
from networks.input_set import Constraints, InputSet
from networks.network import Network
from networks.property import Property
from networks.vnnlib import read_vnnlib
from tests.encoders.tiny import SQUARE, WORKED, as_file, reaches
from tests.prover.verdicts import TEXTBOOK, WAYS, checked, each_of, verdict

pytestmark = each_of([*WAYS, TEXTBOOK[0]])
FILE = as_file(WORKED)


def assert_least(network, least, way, box=SQUARE, condition=TRUE):
    for gap, expected in ((0.01, "sat"), (-0.01, "unsat")):
        formula = all_of([condition, at_most(least + gap, outputs={0: 1})])
        outcome = checked(network, Property(box, formula), way)
        assert outcome.verdict == expected, outcome.reason


def within(index, lower, upper):
    return all_of([at_most(upper, inputs={index: 1}), at_most(-lower, inputs={index: -1})])


def test_a_point_box(way):
    assert_least(FILE, -2, way, InputSet([1, 1], [1, 1]))


def test_constant_networks(way):
    assert_least(Network.from_layers([(np.zeros((3, 2)), [1, 0, -1]), ([[2] * 3], [1])]), 3, way)
    assert_least(Network.from_layers([([[1, 1]], [-9]), ([[5]], [1])]), 1, way)


def test_a_network_without_relus(way):
    assert_least(Network.from_layers([([[1, -3]], [0.5])]), -7.5, way)


def test_a_network_without_nodes_keeps_both_sides_of_an_atom(way):
    for limit, expected in ((-1.9, "sat"), (-2.1, "unsat")):
        prop = Property(InputSet([1], [2]), at_most(limit, inputs={0: 1}, outputs={0: -2}))
        assert verdict(Network(1, ()), prop, way) == expected


def test_constant_formulas(way):
    assert verdict(FILE, Property(SQUARE, TRUE), way) == "sat"
    assert verdict(FILE, Property(SQUARE, FALSE), way) == "unsat"


def test_a_tie_is_a_violation_unless_it_is_strict(way):
    assert verdict(FILE, reaches(-4), way) == "sat"
    outcome = checked(FILE, reaches(-4, strict=True), way)
    assert outcome.verdict == "unknown"
    assert "margin" in outcome.reason


def test_a_union_of_boxes(way):
    union = any_of([within(0, -2, -1), all_of([within(0, 0, 0.5), within(1, -1, 1)])])
    assert_least(FILE, -1.5, way, condition=union)


def test_a_union_of_boxes_with_no_interior(way):
    assert_least(FILE, -2.5, way, condition=any_of([within(0, -1, -1), within(0, 0.5, 0.5)]))


def test_linear_constraints_among_inputs(way):
    wedge = all_of([at_most(1, inputs={0: 1, 1: 1}), at_most(0.5, inputs={0: 1, 1: -1})])
    assert_least(FILE, -1.5, way, condition=wedge)


@pytest.mark.parametrize(
    ("assertions", "expected"),
    [
        ("(= (+ X_0 (* 2 X_1)) 0.5) (<= Y_0 -3.99)", "sat"),
        ("(= (+ X_0 (* 2 X_1)) -3) (<= Y_0 -2.99)", "sat"),
        ("(= (+ X_0 (* 2 X_1)) -3) (<= Y_0 -3.01)", "unsat"),
        ("(= Y_0 -1.5)", "sat"),
        ("(= Y_0 -4.5)", "unsat"),
        ("(<= Y_0 (- (* 2 X_0) 7.9))", "sat"),
        ("(<= Y_0 (- (* 2 X_0) 8.1))", "unsat"),
    ],
)
def test_equalities_and_mixed_atoms(tmp_path, way, assertions, expected):
    declarations = "".join(f"(declare-const {name} Real)" for name in ("X_0", "X_1", "Y_0"))
    box = "(>= X_0 -2) (<= X_0 2) (>= X_1 -2) (<= X_1 2)"
    (tmp_path / "p.vnnlib").write_text(f"{declarations} (assert (and {box} {assertions}))")
    assert verdict(FILE, read_vnnlib(tmp_path / "p.vnnlib"), way) == expected


def test_a_formula_whose_normal_form_has_a_billion_clauses(way):
    # Together the clauses say that x0 <= 0.5 or x1 >= 3.
    clauses = all_of(
        any_of([at_most(0.5 + k / 30, inputs={0: 1}), at_most(-3 + k / 10, inputs={1: -1})])
        for k in range(30)
    )
    assert_least(FILE, -2.5, way, condition=clauses)


def test_a_sigmoid_head(way):
    network = as_file(replace(WORKED, head="sigmoid"))  # The least output is 0.01799.
    assert verdict(network, reaches(0.0181), way) == "sat"
    assert verdict(network, reaches(0.0179), way) == "unsat"


def test_a_softmax_head(way):
    logits = Network.from_layers([([[1, 1], [1, -1]], [0, 0]), ([[-1, -1], [0, 0]], [1, 0])])
    network = as_file(replace(logits, head="softmax"))
    for radius, expected in ((0.51, "sat"), (0.49, "unsat")):
        assert verdict(network, Property.robustness([0, 0], radius, 0, 2), way) == expected


def test_rows_and_integers_in_the_input_set(way):
    def cut(integral):  # x0 + x1 <= 1.5 and x0 - x1 <= 1.5
        limits = np.full(2, -np.inf), np.full(2, 1.5)
        matrix = sparse.csr_array([[1.0, 1], [1, -1]])
        rows = Constraints(matrix, *limits, np.array(integral), np.zeros(2))
        return replace(SQUARE, constraints=rows)

    assert_least(FILE, -3, way, cut([False, False]))
    assert_least(FILE, -2, way, cut([True, False]))


def test_a_deformation(way):
    diagonal = Network.from_layers([([[1], [0.5]], [0, 0])])
    assert_least(FILE, -2, way, InputSet([-1], [1], deformation=diagonal))


def test_an_interval_that_holds_no_float32_takes_the_nearest(way):
    outcome = checked(FILE, reaches(-3, InputSet([-2, 0.1], [2, 0.1])), way)
    assert outcome.counterexample[1] == np.float32(0.1)


def test_witnesses_are_rounded_into_the_box(way):
    assert np.float32(0.1).item() > 0.1
    assert verdict(FILE, reaches(-0.1999999, InputSet([0, 0], [0.1, 0])), way) == "sat"


def test_a_violation_that_only_float64_can_hold(way):
    prop = reaches(-2 - 1e-9, InputSet([0, 0], [1 + 1e-9, 0]))
    assert verdict(as_file(WORKED, np.float64), prop, way) == "sat"
    assert verdict(FILE, prop, way) == "unknown"
