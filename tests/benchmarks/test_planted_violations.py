from collections import Counter

from benchmarks.planted_violations import CONFIGURATIONS, Trial


def test_no_planted_violation_is_proved_absent():
    verdicts = Counter(Trial(number).run()["verdict"] for number in range(2 * len(CONFIGURATIONS)))
    assert not verdicts["unsat"]
    assert verdicts["sat"] > verdicts["unknown"]
