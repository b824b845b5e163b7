import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from bench.running import pools
from bench.running.run import Settings, run_suite
from bench.store import log_path
from bench.suites import Overrides, load_suite
from bench.suites.files import File
from networks.errors import InputError
from tests.bench.running.example import cluster, lines, wait_until, write_example

pytest.importorskip("distributed")


def test_a_cluster_loses_a_worker_but_no_verdict(tmp_path, monkeypatch):
    packed = set()

    def elsewhere(file, pack=File.packed):
        packed.add(file.path.name)
        return replace(pack(file), path=tmp_path / "not-on-the-workers" / file.path.name)

    monkeypatch.setattr(File, "packed", elsewhere)
    overrides = Overrides(solvers=["highs"], formulations=["constant"], seeds=range(30))
    suite, out = load_suite(write_example(tmp_path), overrides), tmp_path / "out"
    with cluster(tmp_path) as (address, workers), ThreadPoolExecutor() as threads:
        settings = Settings(scheduler=address, quiet=True, logs=True)
        running = threads.submit(run_suite, suite, out, settings)
        wait_until(lambda: lines(out) or running.done())
        workers[0].kill()
        records = running.result().records
        assert len(records) == len(lines(out)) == 60
        assert all(record.verdict == record.expected for record in records)
        assert all("HiGHS" in log_path(out, record.key).read_text() for record in records)
        assert packed == {"net.onnx", "safe.vnnlib", "broken.vnnlib"}
        assert run_suite(suite, out, settings).records == records
        wait_until(lambda: not list(tmp_path.glob("node-*/relubench-*")))


def test_an_absent_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(pools, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler"):
            pools.DaskPool(f"tcp://127.0.0.1:{closed.getsockname()[1]}")
