from collections import Counter

from benchmarks.planted_violations import CONFIGURATIONS, Trial


def test_no_planted_violation_is_proved_absent():
    verdicts = Counter(Trial(number).run()["verdict"] for number in range(2 * len(CONFIGURATIONS)))
    assert not verdicts["unsat"]
    assert verdicts["sat"] > verdicts["unknown"]


def test_cbc_keeps_a_violation_that_its_preprocessing_would_lose():
    result = Trial(1461, timeout=60).run()
    assert (result["solver"], result["plant"], result["verdict"]) == ("cbc", "decayed", "sat")


def test_the_margin_of_constant_covers_a_sliver_that_cuts_lose_under_a_large_m():
    result = Trial(617, timeout=60).run()
    assert (result["formulation"], result["plant"]) == ("constant", "sliver")
    assert result["verdict"] in ("sat", "unknown")
