"""Made-up records, whose statistics are known by construction."""

import json
from dataclasses import asdict
from itertools import product

import numpy as np

from bench.records import Record

DIFFICULTY = {
    "constant": 1.0, "interval": 0.6, "symbolic": 0.25, "lp": 0.12, "partition": 0.14, "ideal": 0.1,
}  # fmt: skip
SLOWNESS = {"scip": 1.0, "highs": 1.6, "cbc": 3.0}


def record(instance="a", verdict="unsat", seconds=1.0, **fields):
    fields = {
        "suite": "test", "finished": "2026-01-01T00:00:00Z", "solver": "scip", "formulation": "lp",
        "strategy": "milp", "timeout": 10.0, "solver_version": "1", "code": "abc", "machine": "m",
    } | fields  # fmt: skip
    key = f"{instance} {fields['solver']} {fields['formulation']} {fields.get('seed')}"
    key += "".join(f" {fields[name]}" for name in ("profile", "name") if name in fields)
    return Record(key=key, instance=instance, verdict=verdict, seconds=seconds, **fields)


def rung(width, index, verdict, seconds=1.0, depth=2, **fields):
    """A job of a sweep. Unless told otherwise, the solver had all of the time."""
    fields = {
        "family": "digits", "radius_fraction": 0.9, "needs_proof": True, "phase": "solver",
        "phase_seconds": {"solver": 10.0 if verdict == "timeout" else seconds},
        "relus": width * depth, "network_parameters": 74 * width + (depth - 1) * width**2,
    } | fields  # fmt: skip
    kind = fields["family"] + fields.get("training", "")
    instance = f"{kind}-{width}x{depth}-{fields['radius_fraction']}-{index}"
    return record(instance, verdict, seconds, width=width, depth=depth, **fields)


def sweep(
    solvers=SLOWNESS,
    formulations=DIFFICULTY,
    widths=(4, 8, 16, 32, 64, 128, 256),
    depths=(2, 4, 6),
    instances=5,
    seeds=1,
    **fields,
):
    """Each configuration climbs until it decides under half of a width, and skips the rest."""
    generator = np.random.default_rng(0)
    records = []
    for solver, formulation, depth in product(solvers, formulations, depths):
        stopped = False
        for width in widths:
            common = {"solver": solver, "formulation": formulation, "depth": depth, **fields}
            cell = [
                rung(width, index, "skipped", 0.0, seed=seed, **common)
                if stopped
                else _measured(generator, width, index, seed=seed, **common)
                for index, seed in product(range(instances), range(seeds))
            ]
            stopped = 2 * sum(job.verdict == "unsat" for job in cell) < len(cell)
            records += cell
    return records


def _measured(generator, width, index, **fields):
    looseness = DIFFICULTY[fields["formulation"]]
    unstable = max(1, round(width * fields["depth"] * looseness * generator.uniform(0.7, 1)))
    bounds = min(2e-4 * width / looseness, 1.0)
    search = 0.01 * SLOWNESS.get(fields["solver"], 1) * np.exp(min(unstable / 6, 30))
    search = float(min(search * generator.lognormal(0, 0.5), 10 - bounds))
    big_m = (20 * looseness) ** (fields["depth"] / 2)
    return rung(
        width, index, "unsat" if search < 10 - bounds else "timeout", bounds + search,
        phase_seconds={"bounds": bounds, "solver": search}, unstable=unstable, binaries=unstable,
        big_m=big_m, root_bound=1 - big_m,
        trace=[(search * step / 4, big_m * (0.5**step - 0.1) * -1) for step in range(5)], **fields,
    )  # fmt: skip


def write_run(folder, records):
    folder.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps(asdict(each)) + "\n" for each in records)
    (folder / "records.jsonl").write_text("".join(lines), encoding="utf-8")
    return folder
