"""A new kind of rows or bounds is one file, and one line in a registry."""

import pytest

from encoders.rows import ROWS
from networks.deadline import NEVER
from networks.query import Query
from prover.bounds import BOUNDS
from prover.formulations import Formulation
from tests.encoders.test_encode import minimum
from tests.encoders.tiny import random_instance, true_minimum

PADDED_BOUNDS = """
from encoders.bounds import Bounds, interval_bounds

def bounds(network, box, deadline):
    found = interval_bounds(network, box.lower, box.upper)
    return Bounds([low - 30 for low in found.lower], [high + 30 for high in found.upper])
"""
TWO_BINARIES = """
from encoders.rows import scaled

class Rows(scaled.Rows):
    def relu(self, a, rewarded):
        above = self.builder.add_columns(a.known.clip(0) / a.upper)
        below = self.builder.add_columns(a.known.clip(None, 0) / a.lower)
        on = self.builder.add_columns(a.known > 0, integral=True)
        off = self.builder.add_columns(a.known <= 0, integral=True)
        self.builder.add_rows(above.scaled(a.upper) + below.scaled(a.lower) - a.value, 0, 0)
        self.builder.add_rows(on + off, 1, 1)
        self.builder.add_rows(above - on, upper=0)
        self.builder.add_rows(below - off, upper=0)
        return above.scaled(a.upper)
"""


def encoded(bounds, rows):
    query, formulation = Query.of(*random_instance(0)), Formulation(bounds, rows)
    found = formulation.bound(query.margins, query.input_set, NEVER)
    encoding = formulation.encode(query, found, True, NEVER)
    assert minimum(encoding.milp) == pytest.approx(true_minimum(0), abs=1e-4)
    assert not encoding.distrust
    return encoding


def test_new_bounds(tmp_path, monkeypatch):
    (tmp_path / "padded_bounds.py").write_text(PADDED_BOUNDS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(BOUNDS, "padded", "padded_bounds")
    for rows in ROWS:
        assert encoded("padded", rows).big_m > 30 > encoded("symbolic", rows).big_m


def test_new_rows(tmp_path, monkeypatch):
    (tmp_path / "two_binaries.py").write_text(TWO_BINARIES)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(ROWS, "two", "two_binaries")
    for bounds in BOUNDS:
        new, old = encoded(bounds, "two"), encoded(bounds, "scaled")
        assert new.milp.binaries >= old.milp.binaries + new.unstable > old.milp.binaries
