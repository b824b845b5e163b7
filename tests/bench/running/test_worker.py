import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from bench.running import environment
from bench.running.messages import Setup, Task
from bench.running.worker import Worker, WorkerLostError
from networks.errors import InputError
from tests.bench.running import faults
from tests.bench.running.example import ROOT, is_running, wait_until

SETUP = Setup(environment.code(), memory_mb=500)


def task(seconds, function, *arguments):
    return Task("tests.bench.running.faults:timed", (seconds, function, *arguments), SETUP)


@pytest.fixture(scope="module")
def worker():
    worker = Worker()
    yield worker
    worker.close()


@pytest.mark.parametrize(
    ("seconds", "call", "failure", "phase", "words"),
    [
        (0.1, [faults.hang], "timeout", "solver", "time limit"),
        (60, [faults.crash], "error", "solver", "signal 11"),
        (60, [os._exit, 3], "error", "solver", "status 3"),
        (60, [faults.eat], "memout", "solver", "500 MB"),
        (60, [faults.eat_in_child], "memout", "solver", "500 MB"),
        (60, [faults.raise_, MemoryError()], "memout", "solver", "allocation"),
        (60, [faults.raise_, KeyError("x")], "error", "solver", "KeyError"),
        (60, [faults.raise_, InputError("no good")], "error", "input", "no good"),
    ],
)
def test_a_fault_costs_one_task(worker, seconds, call, failure, phase, words):
    report = worker.run(task(seconds, *call))
    assert (report.failure, report.phase) == (failure, phase)
    assert words in report.reason
    assert worker.run(task(60, abs, -2)).value == 2


def test_workers_stay_warm(worker):
    assert worker.run(task(60, os.getpid)).value == worker.run(task(60, os.getpid)).value


def test_usage_is_per_task(worker):
    large = worker.run(task(60, faults.hold, 150)).usage
    busy = worker.run(task(60, faults.spin, 0.2)).usage
    idle = worker.run(task(60, abs, 1)).usage
    assert large.peak_memory_mb > idle.peak_memory_mb + 100
    assert busy.cpu_seconds >= 0.2 > idle.cpu_seconds


def test_a_killed_task_still_has_its_cpu_time(worker):
    usage = worker.run(task(0.1, faults.spin, 600)).usage
    assert 0 < usage.cpu_seconds < usage.seconds + 0.1


def test_a_full_disk_is_not_blamed_on_the_job(worker):
    with pytest.raises(OSError, match="No space"):
        worker.run(task(60, faults.raise_, OSError(errno.ENOSPC, "No space left on device")))


def test_a_worker_with_other_code_is_refused(worker):
    with pytest.raises(InputError, match="but the run has other"):
        worker.run(replace(task(60, abs, 1), setup=Setup("other")))


def assert_cleared(report):
    file, *pids = report.read_text().split()
    wait_until(lambda: not any(is_running(int(pid)) for pid in pids))
    assert not Path(file).parent.exists()


def test_killing_the_harness_leaves_nothing(tmp_path):
    report = tmp_path / "report"
    script = (
        "from tests.bench.running.test_worker import *; "
        "Worker().run(task(600, faults.detach_and_hang, sys.argv[1]))"
    )
    with subprocess.Popen([sys.executable, "-c", script, report], cwd=ROOT) as harness:
        try:
            wait_until(report.exists)
        finally:
            harness.kill()
    assert_cleared(report)


def test_terminating_a_worker_leaves_nothing_and_reports_no_verdict(tmp_path):
    report, worker = tmp_path / "report", Worker()
    with ThreadPoolExecutor() as threads:
        future = threads.submit(worker.run, task(600, faults.detach_and_hang, report))
        wait_until(report.exists)
        os.kill(worker.process.pid, signal.SIGTERM)
        with pytest.raises(WorkerLostError):
            future.result()
    assert_cleared(report)
