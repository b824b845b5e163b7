from collections import Counter

from benchmarks.campaign import CONFIGURATIONS
from benchmarks.planted_violations import trial


def test_no_planted_violation_is_proved_absent():
    verdicts = Counter(trial(number).verdict for number in range(2 * len(CONFIGURATIONS)))
    assert not verdicts["unsat"]
    assert verdicts["sat"] > verdicts["unknown"]


def test_cbc_keeps_a_violation_that_its_preprocessing_would_lose():
    result = trial(1461, timeout=60)
    assert (result.labels["solver"], result.labels["plant"]) == ("cbc", "decayed")
    assert result.verdict == "sat"


def test_the_margin_of_constant_covers_a_sliver_that_cuts_lose_under_a_large_m():
    result = trial(617, timeout=60)
    assert (result.labels["formulation"], result.labels["plant"]) == ("constant", "sliver")
    assert result.verdict in ("sat", "unknown")
