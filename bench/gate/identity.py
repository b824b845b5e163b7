"""Print what a suite would run in this environment, and the folders that it is imported from."""

import json
import sys
from pathlib import Path

from bench.running import environment, tasks
from bench.running.jobs import plan
from bench.solvers import get_solver
from bench.suites import Overrides, load_suite


def main() -> None:
    source, overrides = sys.argv[1:]
    suite = load_suite(source, Overrides(**json.loads(overrides)))
    tasks.preload({})
    used = {(each.solver, each.program) for each in suite.configurations if not each.entrant}
    solvers = sorted((get_solver(*e).version(), get_solver(*e).fingerprint()) for e in used)
    keys = sorted(job.key for job in plan(suite))  # They cover files and plug-ins.
    folders = set()
    for name, module in list(sys.modules.items()):
        if "." not in name and (file := getattr(module, "__file__", None)):
            folders.add(str(Path(file).absolute().parents[hasattr(module, "__path__")].resolve()))
    print(json.dumps({"versions": [environment.code(), solvers, keys], "folders": sorted(folders)}))


if __name__ == "__main__":
    main()
