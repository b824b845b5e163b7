"""Time summarising, plotting and reporting as a run grows: python -m benchmarks.analysis_scale"""

import contextlib
import io
import tempfile
import time
from pathlib import Path

from bench.analysis.summary import print_summary
from bench.plots import draw_plots
from bench.report import write_report
from tests.bench.analysis.synthetic import sweep, write_run

# With 18 configurations and 21 sizes, the last makes just over 100,000 records.
INSTANCES_A_SIZE = (3, 27, 133, 265)
STEPS = (print_summary, draw_plots, write_report)


def main() -> None:
    print(f"{'records':>8}", *(f"{step.__name__:>14}" for step in STEPS), " (CPU seconds)")
    for instances in INSTANCES_A_SIZE:
        with tempfile.TemporaryDirectory() as scratch:
            records = sweep(instances=instances)
            size, folder = len(records), write_run(Path(scratch), records)
            del records
            seconds = []
            for step in STEPS:
                start = time.process_time()
                with contextlib.redirect_stdout(io.StringIO()):
                    step(folder)
                seconds.append(time.process_time() - start)
        print(f"{size:>8,}", *(f"{each:>14.2f}" for each in seconds), flush=True)


if __name__ == "__main__":
    main()
