"""Write the `regression` suite and its files afresh: `python -m benchmarks.freeze_regression`.

The files are committed because training and tightening vary between machines. Run this only to
change what the gate covers, and update the baseline afterwards.
"""

import shutil
from pathlib import Path

from bench.solvers import OPEN_SOLVERS, get_solver
from bench.solvers.protocol import Request, Status
from encoders.files import read_milp, write_milp
from networks.families import Spec, generate
from networks.onnx import read_onnx
from networks.vnnlib import read_vnnlib
from prover.formulations import PRESETS
from prover.single_model import encode

FOLDER = Path(__file__).parents[1] / "bench/suites/regression"
REPEATS = 5
LEAST_NODES = 10
MODELS = {
    "planted-a": Spec("planted", 8, 2, index=1),
    "planted-b": Spec("planted", 8, 2, index=2),
    "twin-a": Spec("twin", 8, 2),
    "twin-b": Spec("twin", 6, 3, index=1),
}
# Bounds alone decide none of these, so every formulation has a model to measure.
NETWORKS = {
    "conv": Spec("conv", 2, 2, radius_fraction=1.5),
    "digits-safe": Spec("digits", 12, 2, radius_fraction=0.99),
    "digits-violated": Spec("digits", 12, 2, radius_fraction=1.5),
    "planted": Spec("planted", 8, 2),
    "twin": Spec("twin", 6, 2),
}
HEADER = """\
# The regression gate's suite: see docs/regressions.md. Written by benchmarks/freeze_regression.py.

timeout = 60  # Far above any job's time, so that load cannot cost a verdict.
root_bound = true

configuration = [
    # Solvers, on frozen models. Each repeat has its own seed and its own order of rows and columns.
{repeats}
    # The encoder, on networks.
    {{ only = "networks", solvers = "highs", profiles = "tuned", formulations = [
        {formulations},
    ] }},
]
"""


def freeze_model(name: str, spec: Spec) -> str:
    made, path = generate(spec), FOLDER / f"{name}.mps"
    network, prop = read_onnx(made.network_path), read_vnnlib(made.property_path)
    write_milp(encode(network, prop, "interval", minimise=True).milp, path)
    solutions = [get_solver(solver).solve(read_milp(path), Request()) for solver in OPEN_SOLVERS]
    assert all(each.status is Status.OPTIMAL and each.nodes >= LEAST_NODES for each in solutions)
    optima = [each.objective for each in solutions]
    assert max(optima) - min(optima) < 1e-4, optima
    return f'[[model]]\nname = "{name}"\nfile = "regression/{path.name}"\noptimum = {optima[0]:.5f}'


def freeze_network(name: str, spec: Spec) -> str:
    made = generate(spec)
    shutil.copyfile(made.network_path, FOLDER / f"{name}.onnx")
    shutil.copyfile(made.property_path, FOLDER / f"{name}.vnnlib")
    lines = [f'name = "{name}"', f'network = "regression/{name}.onnx"']
    lines.append(f'property = "regression/{name}.vnnlib"')
    lines += [f'expected = "{made.expected}"'] if made.expected else []
    return "\n".join(["[[instance]]", *lines])


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    repeats = (
        f'    {{ only = "models", seeds = {i}, permutations = {i} }},' for i in range(REPEATS)
    )
    header = HEADER.format(
        repeats="\n".join(repeats), formulations=", ".join(f'"{name}"' for name in PRESETS)
    )
    blocks = [freeze_model(*item) for item in MODELS.items()]
    blocks += [freeze_network(*item) for item in NETWORKS.items()]
    FOLDER.with_suffix(".toml").write_text(header + "\n" + "\n\n".join(blocks) + "\n")


if __name__ == "__main__":
    main()
