"""Kill one run 50 times at random moments: `python -m benchmarks.harness_kills`."""

import os
import random
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.bench.running.example import RUN, lines, wait_until, write_example

KILLS = 50
SEEDS = 400
JOBS = SEEDS * 2 * 3


def survivors(scratch: Path) -> list[psutil.Process]:
    """The processes that descend from our runs, known by the environment they inherit."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("TMPDIR", "").startswith(str(scratch)):
                found.append(process)
    return found


def main(folder: Path) -> None:
    out, scratch = folder / "out", folder / "scratch"
    scratch.mkdir()
    write_example(folder)
    (folder / "suite.toml").write_text(
        'benchmark = [{instances = "instances.csv"}]\n'
        f'configuration = [{{formulations = "constant", seeds = {list(range(SEEDS))}}}]\n'
    )
    command = [*RUN, "--suite", str(folder / "suite.toml"), "--out", str(out)]
    environment = os.environ | {"TMPDIR": str(scratch)}
    chance, kept, slowest, in_jobs = random.Random(0), [], 0.0, 0
    for kill in range(KILLS):
        with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as harness:
            if kill % 5:  # One kill in five lands in start-up, the others among the jobs.
                wait_until(lambda kept=kept: len(lines(out)) > len(kept))
            time.sleep(chance.uniform(0, 0.3 if kill % 5 else 2))
            assert harness.poll() is None, "the run ended before it could be killed"
            harness.kill()
        killed = time.monotonic()
        wait_until(lambda: not survivors(scratch), 10)
        slowest = max(slowest, time.monotonic() - killed)
        assert not list(scratch.iterdir()), "temporary files were left"
        now = lines(out)
        assert now[: len(kept)] == kept, "a record was lost or changed"
        in_jobs += len(now) > len(kept)
        kept = now
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
    records = lines(out)
    assert records[: len(kept)] == kept
    assert len({record["key"] for record in records}) == len(records) == JOBS
    assert all(record["verdict"] == record["expected"] for record in records)
    print(f"{KILLS} kills, {in_jobs} of them among jobs, with {len(kept)} jobs done by the last.")
    print(f"All {JOBS} recorded once. Every process was gone within {slowest:.2f} s of a kill.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
