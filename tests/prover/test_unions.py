"""A long union of boxes, which `auto` takes a box at a time."""

import pytest

from networks.cases import pieces
from networks.formula import all_of, any_of, at_most
from networks.input_set import InputSet
from networks.network import Network
from networks.property import Property
from tests.prover.verdicts import checked

ABSOLUTE = Network.from_layers([([[1], [-1]], [0, 0]), ([[1, 1]], [0])])


def union(slack):
    """In each of 18 boxes, y is at most the box's least |x| less its slack."""

    def branch(at):
        inside = at_most(-at, inputs={0: -1}), at_most(at + 0.5, inputs={0: 1})
        return all_of([*inside, at_most(min(abs(at), abs(at + 0.5)) - slack(at), outputs={0: 1})])

    return Property(InputSet([-9], [9]), any_of(map(branch, range(-9, 9))))


@pytest.mark.parametrize("strategy", ["auto", "milp"])
@pytest.mark.parametrize("broken", [None, -9, 7])
def test_one_violated_box_among_many(strategy, broken):
    prop = union(lambda at: -0.1 if at == broken else 0.1)
    assert len(pieces(prop)) == 18
    outcome = checked(ABSOLUTE, prop, (strategy, "highs", "symbolic"))
    assert outcome.verdict == ("unsat" if broken is None else "sat")
    assert broken is None or broken <= outcome.counterexample[0] <= broken + 0.5


def test_one_tie_among_many_leaves_the_whole_unsettled():
    prop = union(lambda at: 1e-9 if at == 7 else 0.1)
    assert checked(ABSOLUTE, prop, ("auto", "highs", "symbolic")).verdict == "unknown"
