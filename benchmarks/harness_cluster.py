"""A Dask run that loses a worker, against a local one: `python -m benchmarks.harness_cluster`."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.running.run import Settings, run_suite
from bench.suites import Overrides, load_suite
from tests.bench.running.example import cluster, lines, wait_until


def main(folder: Path) -> None:
    # A long limit, so that no verdict depends on the load.
    suite = load_suite("smoke", Overrides(timeout=60))
    local = run_suite(suite, folder / "local").records
    with cluster(folder) as (address, workers), ThreadPoolExecutor() as threads:
        running = threads.submit(run_suite, suite, folder / "dask", Settings(scheduler=address))
        wait_until(lambda: len(lines(folder / "dask")) >= len(local) / 3 or running.done(), 600)
        workers[0].kill()
        done = len(lines(folder / "dask"))
        remote = running.result().records
    assert done < len(local) == len(lines(folder / "dask"))
    assert [(r.key, r.verdict) for r in remote] == [(r.key, r.verdict) for r in local]
    print(f"Killed a worker after {done} of {len(local)} jobs; all verdicts match the local run's.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
