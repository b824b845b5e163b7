from concurrent.futures import ThreadPoolExecutor

import highspy
import pytest

from bench.solvers.conformance.models import small_model
from encoders.highs_model import extract_milp, load_highs, run_highs
from encoders.relaxation import Work, certified_bound, root_bound
from networks.deadline import NEVER
from networks.errors import InputError


@pytest.mark.parametrize(("relax", "minimum"), [(False, 4), (True, 3.5)])
def test_loads_the_model_or_its_relaxation(relax, minimum):
    highs = load_highs(small_model([[2, 2]], (1, 3), 1, offset=3), relax)
    run_highs(highs)
    assert highs.getObjectiveValue() == minimum


def test_keeps_tiny_coefficients():
    milp = small_model([[1e-11, 1]], (0, 1), 1)
    assert extract_milp(load_highs(milp)).hash == milp.hash


def test_refuses_what_highs_cannot_hold():
    with pytest.raises(InputError, match="too large"):
        load_highs(small_model([[1e30]], (0, 1), 1))


@pytest.mark.parametrize("order", ["theirs ours theirs", "ours theirs ours"])
def test_a_users_threaded_solve_and_ours_leave_each_other_alone(order):
    milp = small_model([[2, 2]], (1, 3), 1)

    def theirs():
        highs = load_highs(milp, relax=True)
        highs.setOptionValue("threads", 2)
        highs.run()
        return [highs.getObjectiveValue()]

    def ours():
        return [root_bound(milp), certified_bound(milp, NEVER)]

    with ThreadPoolExecutor(1) as their_thread:
        for turn in order.split():
            for bound in their_thread.submit(ours if turn == "ours" else theirs).result():
                assert bound == pytest.approx(0.5)


def test_a_failed_lp_is_not_taken_for_a_spent_budget(monkeypatch):
    monkeypatch.setattr(highspy.Highs, "run", lambda _: highspy.HighsStatus.kError)
    with pytest.warns(UserWarning, match="HiGHS failed"):
        assert not Work(1e9, NEVER).solve(load_highs(small_model([[1]], (0, 1), 1), relax=True))
