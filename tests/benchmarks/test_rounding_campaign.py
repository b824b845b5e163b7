from collections import Counter

from benchmarks.rounding_campaign import trial


def test_nothing_that_onnxruntime_violates_is_proved_and_most_controls_are():
    results = [trial(number, timeout=5) for number in range(1000, 1021)]
    assert [str(result) for result in results if result.verdict == "unsat"] == []
    assert sum(result.control == "unsat" for result in results) > 0.7 * len(results)


def test_a_verifier_that_ignores_rounding_falls_for_most_trials():
    verdicts = Counter(trial(number, 60, "real").verdict for number in range(1000, 1010))
    assert verdicts["unsat"] > verdicts.total() / 2
