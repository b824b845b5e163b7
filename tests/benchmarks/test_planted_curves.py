from benchmarks.planted_curves import trial


def test_no_peak_on_smooth_layers_is_proved_absent():
    verdicts = [trial(number, timeout=5).verdict for number in range(14)]
    assert "unsat" not in verdicts
    assert "sat" in verdicts
