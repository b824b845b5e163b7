import sys
from contextlib import contextmanager

from bench.solvers import get_solver
from networks import registry


@contextmanager
def installed(folder, monkeypatch, **sources):
    """A plug-in solver for each name, in this process and its workers. None leaves out its code."""
    details = folder / "adapters-1.dist-info"
    details.mkdir()
    (details / "METADATA").write_text("Name: adapters\nVersion: 1\n")
    points = "".join(f"{name} = {name}_adapter\n" for name in sources)
    (details / "entry_points.txt").write_text(f"[relubench.solvers]\n{points}")
    for name in filter(sources.get, sources):
        (folder / f"{name}_adapter.py").write_text(sources[name])
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=":")
    registry._plug_ins.cache_clear()
    try:
        yield
    finally:
        registry._plug_ins.cache_clear()
        get_solver.cache_clear()
        for name in sources:
            sys.modules.pop(f"{name}_adapter", None)
