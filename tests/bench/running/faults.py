"""Tasks and solvers that misbehave in the ways that real ones do."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

from bench.solvers.protocol import Solution, Status

GREED = "held = []\nwhile len(held) < 100: held.append(b'x' * 2**24)\nimport time; time.sleep(60)"


def hang(*_):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(600)


def crash(*_):
    print("about to fall over", flush=True)
    os.kill(os.getpid(), signal.SIGSEGV)


def eat(*_):
    exec(GREED)


def eat_in_child(*_):
    subprocess.run([sys.executable, "-c", GREED])


def lie(milp, request):
    return Solution(Status.CUTOFF, bound=request.cutoff, lp_iterations=1)


def spin(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass


def detach_and_hang(report):
    """Leave a temporary file, and an orphan in a session of its own. `report` gets their names."""
    _, name = tempfile.mkstemp()
    script = "sleep 600 >/dev/null 2>&1 & echo $!"
    orphan = subprocess.check_output(["sh", "-c", script], start_new_session=True, text=True)
    Path(f"{report}.draft").write_text(f"{name} {os.getpid()} {os.getppid()} {orphan}")
    os.rename(f"{report}.draft", report)
    hang()


def raise_(error):
    raise error


def hold(megabytes):
    return len(b"x" * (megabytes * 2**20))


def timed(meter, seconds, function, *arguments):
    with meter.timed(seconds, "solver"):
        return function(*arguments)


def _solver(solve):
    return SimpleNamespace(version=lambda: "1", solve=solve)


hanging, crashing, greedy, lying = map(_solver, (hang, crash, eat, lie))


def install(folder):
    """Register the faulty solvers with any Python that has `folder` on its path."""
    package = Path(folder, "faults-1.dist-info")
    package.mkdir()
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: faults\nVersion: 1\n")
    names = ("hanging", "crashing", "greedy", "lying")
    entries = "".join(f"{name} = tests.bench.running.faults:{name}\n" for name in names)
    (package / "entry_points.txt").write_text(f"[relubench.solvers]\n{entries}")
