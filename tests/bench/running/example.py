"""The worked example as a VNN-COMP folder, and ways to run and watch the harness."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from networks.formula import at_most
from networks.input_set import InputSet
from networks.network import Network
from networks.onnx import write_onnx
from networks.property import Property
from networks.vnnlib import write_vnnlib

ROOT = Path(__file__).parents[3]
NETWORK = Network.from_layers([([[1, 1], [1, -1]], [0, 0]), ([[-1, -1]], [0])])  # Minimum -4.
RUN = (sys.executable, "-m", "bench", "run", "--no-plots")


def above(limit):
    return Property(InputSet([-2, -2], [2, 2]), at_most(limit, outputs={0: 1}), 1)


def write_example(folder, timeout=20):
    write_onnx(NETWORK, folder / "net.onnx")
    write_vnnlib(above(-5), folder / "safe.vnnlib")
    write_vnnlib(above(-3), folder / "broken.vnnlib")
    (folder / "expected.csv").write_text("net.onnx,safe.vnnlib,unsat\nnet.onnx,broken.vnnlib,sat\n")
    path = folder / "instances.csv"
    path.write_text(f"net.onnx,safe.vnnlib,{timeout}\nnet.onnx,broken.vnnlib,{timeout}\n")
    return path


def run_command(*arguments, path=(), **options):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (ROOT, *path)))}
    command = [*RUN, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=environment, **options)


def lines(folder):
    """The whole lines of a run's records, read without the store."""
    path = Path(folder, "records.jsonl")
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@contextmanager
def cluster(folder, size=2):
    """A Dask scheduler on loopback, and worker processes with a folder and a cache each."""
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=0, **options) as scheduler:
        address, workers = scheduler.scheduler_address, []
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        command += ["--nthreads", "1", "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        try:
            for number in range(size):
                home = Path(folder, f"node-{number}")
                home.mkdir()
                own = dict.fromkeys(("TMPDIR", "RELUBENCH_CACHE"), str(home))
                environment = os.environ | own | {"PYTHONPATH": str(ROOT)}
                workers.append(
                    subprocess.Popen(command, cwd=home, env=environment, stderr=subprocess.DEVNULL)
                )
            with Client(address, set_as_default=False) as client:
                client.wait_for_workers(size, timeout=120)
            yield address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
