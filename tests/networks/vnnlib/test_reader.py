import operator

import numpy as np
import pytest

from networks.errors import InputError
from networks.formula import FALSE, TRUE, at_most, holds
from networks.vnnlib import read_vnnlib, write_vnnlib

NAMES = ["X_0", "X_1", "Y_0", "Y_1"]
DECLARED = "".join(f"(declare-const {name} Real)" for name in NAMES) + "\n"
BOX = "(assert (<= -9 X_0 9)) (assert (>= X_1 (- 9.0))) (assert (<= X_1 0.9e+1))"
RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, "=": operator.eq}


@pytest.fixture
def read(tmp_path):
    def read(text, declared=DECLARED):
        (tmp_path / "p.vnnlib").write_bytes((declared + text).encode())
        return read_vnnlib(tmp_path / "p.vnnlib")

    return read


def violates(property, inputs, outputs):
    inside = (property.input_set.lower <= inputs) & (inputs <= property.input_set.upper)
    return inside.all() and holds(property.violation, inputs, outputs)


def random_formula(random, points, depth):
    """Its text, and its truth at each point."""
    if not depth:
        i, j, factor, shift = random.integers(0, 2), *random.integers([2, -2, -2], [4, 3, 3])
        relation = random.choice(list(RELATIONS))
        truth = RELATIONS[relation](factor * points[:, j], points[:, i] - shift)
        return f"({relation} (* {factor} {NAMES[j]})(- {NAMES[i]} {shift}))", truth
    (a, p), (b, q) = (random_formula(random, points, random.integers(depth)) for _ in range(2))
    choices = [(f"(and {a}{b})", p & q), (f"(or\n{a} {b})", p | q), (f"(not {a})", ~p)]
    return choices[random.integers(3)]


@pytest.mark.parametrize("seed", range(60))
def test_random_formula_and_round_trip(seed, read, tmp_path):
    random = np.random.default_rng(seed)
    points = random.integers(-2, 3, (40, 4))
    text, truth = random_formula(random, points, 6)
    property = read(f"{BOX} (assert {text})")
    write_vnnlib(property, tmp_path / "copy.vnnlib.gz")
    for version in (property, read_vnnlib(tmp_path / "copy.vnnlib")):
        assert [violates(version, point[:2], point[2:]) for point in points] == truth.tolist()


def test_strict_and_scaled_bounds_move_inward(read):
    box = read(BOX + "(assert (> X_0 0)) (assert (<= (* 10 X_1) 1))").input_set
    assert (box.lower[0], box.upper[1]) == (np.nextafter(0, 1), np.nextafter(0.1, 0))


def test_union_of_boxes(read):
    property = read("(assert (or (and (<= 0 X_0 1) (= X_1 0)) (and (<= 2 X_0 3) (= X_1 0))))")
    assert property.input_set.upper.tolist() == [3, 0]
    assert [holds(property.violation, [x, 0], []) for x in (1, 1.5, 2)] == [True, False, True]


def test_rows_bound_the_inputs(read):
    simplex = read("(assert (and (>= X_0 0) (>= X_1 0) (= (+ X_0 X_1) 1)))")
    assert (simplex.input_set.upper, simplex.violation) == (pytest.approx([1, 1]), TRUE)
    assert simplex.input_set.satisfies_constraints(simplex.input_set.anchor)
    diamond = read("(assert (<= -1 (+ X_0 X_1) 1)) (assert (<= -1 (- X_0 X_1) 1))")
    assert diamond.input_set.lower == pytest.approx([-1, -1], abs=1e-5)


def test_an_equality_holds_exactly_at_the_anchor(read):
    box = read("(assert (and (<= 0 X_0 0.7) (<= 0.1 X_1 3) (= (* 4 X_0) X_1)))").input_set
    assert box.satisfies_constraints(box.anchor)


def test_version_2_as_saved_on_windows(read):
    header = "\ufeff(vnnlib-version <2.0>) ; é\r\n(declare-network f (declare-input A float32 [1])"
    body = "(declare-output B float32 [2, 3]))\r\n(assert (== A[0] 1)) (assert (<= B[1, 0] 2))"
    assert read(body, header).violation == at_most(2, outputs={3: 1})


@pytest.mark.parametrize(("element", "real"), [("real", True), ("float32", False)])
def test_only_version_2_can_ask_about_the_reals(read, element, real):
    header = f"(declare-network f (declare-input A {element} [1]) (declare-output B {element} [1]))"
    assert read("(assert (== A[0] 1))", header).real == real
    assert not read(BOX + "(check-sat) (exit) ; done").real


@pytest.mark.parametrize("bound", ["(>= X_1 10)", "(> X_1 9)", "(< X_1 -9)", "(< 1 X_1 1)"])
def test_an_empty_box_is_vacuous(read, bound):
    property = read(f"{BOX} (assert {bound})")
    assert (property.violation, "X_1" in property.vacuous) == (FALSE, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(assert (<= (* X_0 X_1) 1))", "line 2: .*nonlinear"),
        ("\n(assert (<= Y_7 1))", "line 3: 'Y_7' is neither"),
        ("(assert (<= Y_0 1e999))", "out of range"),
        ("(assert (<= Y_0 1)\n", "line 2: .*never closed"),
        ("(assert (<= 0 X_0 1))", "X_1 has no finite lower"),
        (BOX + "(assert (<= (* 3 X_1) 1)) (assert (>= (* 3 X_1) 1))", "X_1 has no possible value"),
        (BOX + "(exit) (assert (<= Y_0 1))", r"follow \(exit\)"),
        ("(declare-const X_99999999999 Real)", "exceed the limit"),
        pytest.param("(assert " + "(and " * 10**5, "nesting exceeds", id="brackets"),
        pytest.param("(assert " + "(and (or " * 99, "nesting exceeds", id="levels"),
    ],
)
def test_refusals(text, cause, read):
    with pytest.raises(InputError, match=cause):
        read(text)
