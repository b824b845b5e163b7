import math

import pytest

from bench.robustness.survey import Accuracy, Bracket


def search(choose, safe_below, broken_above):
    bracket, asked = Bracket(), []
    while radius := choose(bracket):
        asked.append(radius)
        if radius < safe_below:
            bracket.proved = radius
        elif radius > broken_above:
            bracket.broken = radius
        else:
            bracket.undecided.add(radius)
    return bracket, asked


def test_one_proof_settles_the_whole_curve():
    assert search(lambda bracket: bracket.next_of([1, 2, 3, 4, 5]), 9, 9)[1] == [5]


def test_undecided_samples_are_counted_apart():
    bracket, _ = search(lambda bracket: bracket.next_of([1, 2, 3]), 1.5, 2.5)
    points = [Accuracy.of([bracket, Bracket(broken=0)], radius) for radius in (0, 1, 2, 3)]
    assert [(p.clean, p.certified, p.undecided, p.attacked) for p in points] == [
        (1, 1, 0, 1),
        (1, 1, 0, 1),
        (1, 0, 1, 1),
        (1, 0, 0, 0),
    ]


@pytest.mark.parametrize(("low", "high"), [(0.3, 0.3), (0.2, 0.4), (0.003, 0.003)])
def test_the_search_closes_in_from_both_sides(low, high):
    bracket, asked = search(lambda b: b.next_narrower(1e-4, 1, 0.01, False), low, high)
    assert low / 1.01 <= bracket.proved < low <= high < bracket.broken <= high * 1.01
    assert len(asked) == len(set(asked)) < 35


@pytest.mark.parametrize(("least", "ends"), [(0.5, (0, 1)), (5.5, (5, 6)), (99, (12, math.inf))])
def test_a_count_of_pixels_is_found_exactly(least, ends):
    bracket, _ = search(lambda b: b.next_narrower(1, 12, 0.5, True), least, least)
    assert (bracket.proved, bracket.broken) == ends
