import os
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest

from bench.solvers import BUILT_IN
from bench.solvers.child_process import run_child
from bench.solvers.conformance.models import market_split
from bench.solvers.protocol import Request
from tests.bench.solvers.available import available

ENDLESS_CBC = """
from bench.solvers import get_solver
from bench.solvers.conformance.models import market_split
from bench.solvers.protocol import Request
get_solver("cbc").solve(market_split()[0], Request(seconds=100))
"""


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("name", BUILT_IN)
def test_ctrl_c_stops_a_solve(name):
    """The timer is Python code, so it fires only if the solver has released the GIL."""
    solver, milp = available(name), market_split()[0]
    children = set(psutil.Process().children())
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    started = time.monotonic()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            solver.solve(milp, Request(seconds=20))
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
    assert time.monotonic() - started < 19
    assert set(psutil.Process().children()) <= children


def test_cbc_and_its_files_end_with_a_killed_caller(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with psutil.Popen([sys.executable, "-c", ENDLESS_CBC], env=environment) as caller:
        try:
            eventually(lambda: "cbc" in [child.name() for child in caller.children()])
            children = caller.children()
        finally:
            caller.kill()
    eventually(lambda: all(map(ended, children)))
    assert not list(tmp_path.iterdir())


def test_a_program_that_ignores_its_limit_is_killed():
    status, _ = run_child(["/bin/sh", "-c", "trap '' INT; exec sleep 100"], 0)
    assert status < 0


def test_only_the_chosen_library_is_imported():
    script = "import sys, bench.solvers as s; s.get_solver('scip'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"pyscipopt", "highspy", "pulp"} & set(modules) == {"pyscipopt"}
