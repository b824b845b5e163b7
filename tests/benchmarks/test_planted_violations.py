from collections import Counter

from benchmarks.planted_violations import CONFIGURATIONS, Trial


def test_no_planted_violation_is_proved_absent():
    verdicts = Counter(Trial(number).run()["verdict"] for number in range(2 * len(CONFIGURATIONS)))
    assert not verdicts["unsat"]
    assert verdicts["sat"] > verdicts["unknown"]


def test_cbc_keeps_a_violation_that_its_preprocessing_would_lose():
    result = Trial(1461, timeout=60).run()
    assert (result["solver"], result["plant"], result["verdict"]) == ("cbc", "decayed", "sat")
