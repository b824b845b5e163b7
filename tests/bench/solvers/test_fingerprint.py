from types import SimpleNamespace

import pytest

from bench.solvers import OPEN_SOLVERS, get_solver
from bench.solvers.checked import CheckedSolver

FILES = {
    "my_plugin/__init__.py": "",
    "my_plugin/adapter.py": "def solve():\n    from my_helper import GAP\n    import absent\n",
    "my_plugin/libsolver.so.2": "",
    "my_helper.py": "import my_constants\n",
    "my_constants.py": "",
    "program": "",
    "my_plugin/last.log": "",
}


@pytest.mark.parametrize("changed", FILES)
def test_follows_a_plugins_code_and_nothing_else(tmp_path, monkeypatch, changed):
    (tmp_path / "my_plugin").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    adapter = SimpleNamespace(binaries=lambda: [tmp_path / "program"])
    before = CheckedSolver(adapter, "mine", "my_plugin.adapter").fingerprint()
    (tmp_path / changed).write_text(FILES[changed] + "x = 1\n")
    after = CheckedSolver(adapter, "mine", "my_plugin.adapter").fingerprint()
    assert (before == after) == changed.endswith(".log")


def test_each_solver_has_its_own():
    assert len({get_solver(name).fingerprint() for name in OPEN_SOLVERS}) == 3
