import inspect
import shutil
import subprocess
import sys
from pathlib import Path

import relubench
from bench.configuration import DEFAULTS, SETTINGS, Configuration
from bench.records import Record

ROOT = Path(__file__).parents[2]
PROBE = """
from bench.cli import cli
from bench.records import Record
cli("run --suite s.toml --dry-run".split(), standalone_mode=False)
cli("run --suite s.toml --dry-run --flavour sour".split(), standalone_mode=False)
print(Record.flavour)
"""


def test_a_new_axis_takes_one_line(tmp_path):
    for package in ("bench", "encoders", "networks", "prover"):
        shutil.copytree(ROOT / package, tmp_path / package)
    options, line = tmp_path / "prover/options.py", "    seed: int = 0\n"
    options.write_text(options.read_text().replace(line, f'{line}    flavour: str = "plain"\n'))
    (tmp_path / "s.toml").write_text(
        'instance = [{network = "s.toml", property = "s.toml"}]\n'
        'configuration = [{solver = "highs", flavours = ["plain", "sweet"]}]'
    )
    printed = subprocess.check_output([sys.executable, "-c", PROBE], cwd=tmp_path, text=True)
    assert "milp sweet" in printed
    assert "2 jobs" in printed
    assert "milp sour" in printed
    assert printed.endswith("plain\n")


def test_python_takes_every_axis_with_its_default():
    taken = inspect.signature(relubench.verify).parameters
    assert {axis: taken[axis].default for axis in taken if axis in SETTINGS} == DEFAULTS | {
        "parameters": None
    }


def test_a_record_without_the_newer_axes_is_over_the_reals():
    texts = ("key", "suite", "finished", "instance", "solver_version", "code", "machine")
    old = {"solver": "scip", "formulation": "lp", "strategy": "milp"}
    record = Record(**dict.fromkeys(texts, ""), **old, timeout=1, verdict="sat", seconds=1)
    assert record.axes == Configuration(**old, arithmetic="real").axes != Configuration(**old).axes
