"""Write the `regression` suite and its files afresh: `python -m benchmarks.freeze_regression`.

The files are committed because training and tightening vary between machines. Run this only to
change what the gate covers, and update the baseline afterwards.
"""

import json
import shutil
import tomllib
from collections.abc import Callable
from pathlib import Path

from bench.solvers import OPEN_SOLVERS, get_solver
from bench.solvers.protocol import Request, Solution, Status
from bench.suites import suite_file
from encoders.files import read_milp, write_milp
from encoders.relaxation import root_bound
from networks.families import Spec, generate
from networks.network import Network
from networks.onnx import read_onnx
from networks.property import Property
from networks.vnnlib import read_vnnlib, write_vnnlib
from prover.conformance.instances import shifted
from prover.formulations import PRESETS
from prover.options import PROFILES
from prover.single_model import encode

Change = Callable[[Network, Property], Property]

FOLDER = Path(__file__).parents[1] / "bench/suites/regression"
REPEATS = 5
LEAST_NODES = 10
MODELS = {
    "planted-a": Spec("planted", 8, 2, index=1),
    "planted-b": Spec("planted", 8, 2, index=2),
    "twin-a": Spec("twin", 8, 2),
    "twin-b": Spec("twin", 6, 3, index=1),
}
LIBRARY_FAMILIES = ("planted", "surrogate", "digits")
# Bounds alone decide none of these, so every formulation has a model to solve.
SMALL = {
    "conv": Spec("conv", 2, 2, radius_fraction=1.5),
    "digits-safe": Spec("digits", 12, 2, radius_fraction=0.99),
    "digits-violated": Spec("digits", 12, 2, radius_fraction=1.5),
    "planted": Spec("planted", 8, 2),
    "twin": Spec("twin", 6, 2),
}
# Each is named after the part of `auto` that it takes.
SEARCHES = {
    "slopes": Spec("digits", 64, 6, index=2),
    "neurons": Spec("digits", 64, 6, index=3, radius_fraction=0.99),
    "rounds": Spec("digits", 64, 6, radius_fraction=0.8),
    "inputs": Spec("surrogate", 32, 3),
}
LARGE = Spec("digits", 64, 6, radius_fraction=1.3)
LARGE_ROOT_BOUND = -2.0
HEADER = """\
# The regression gate's suite: see docs/regressions.md. Written by benchmarks/freeze_regression.py.

timeout = 120  # Far above any job's time, so that load can neither cost a verdict nor steer `auto`.
root_bound = true

configuration = [
    # Solvers, on frozen models. Each repeat has its own seed and its own order of rows and columns.
{repeats}
    {{ only = "models", match = "library/", profiles = {profiles} }},
    # The encoder, on small networks.
    {{ match = "small/", solvers = "highs", profiles = "tuned", formulations = [
        {presets},
        "slopes+big-m",
    ] }},
    # Bounds and cuts, where their work limits bind. The solver stops before its first node.
    {{ match = "large/", solvers = "highs", parameters.mip_max_nodes = 0, formulations = [
        "symbolic", "slopes+scaled", "ideal", "branched",
    ] }},
    # The default of `verify`.
    {{ only = "networks", match = "small/", solvers = "scip", strategies = "auto" }},
    {{ only = "networks", match = "search/", solvers = "scip", strategies = "auto" }},
]"""


def block(kind: str, **values: object) -> str:
    return "\n".join([f"[[{kind}]]", *(f"{k} = {json.dumps(v)}" for k, v in values.items())])


def solved(path: Path) -> list[Solution]:
    return [get_solver(solver).solve(read_milp(path), Request()) for solver in OPEN_SOLVERS]


def branches(solutions: list[Solution]) -> bool:
    return all(each.status is Status.OPTIMAL and each.nodes >= LEAST_NODES for each in solutions)


def freeze_model(name: str, spec: Spec) -> str:
    made, path = generate(spec), FOLDER / f"{name}.mps"
    network, prop = read_onnx(made.network_path), read_vnnlib(made.property_path)
    write_milp(encode(network, prop, "interval", minimise=True).milp, path)
    solutions = solved(path)
    assert branches(solutions)
    optima = [each.objective for each in solutions]
    assert max(optima) - min(optima) < 1e-4, optima
    file, optimum = f"regression/{path.name}", round(optima[0], 5)
    return block("model", name=f"tiny/{name}", file=file, optimum=optimum)


def from_the_library(family: str) -> str:
    """The family's smallest easy model on which every solver branches."""
    models = tomllib.loads(suite_file("library-easy").read_text())["model"]
    own = {FOLDER.parent / each["file"]: each for each in models if each["family"] == family}
    paths = sorted(own, key=lambda path: path.stat().st_size)
    model = next(own[path] for path in paths if branches(solved(path)))
    return block("model", **model | {"name": f"library/{model['name']}"})


def freeze_network(name: str, spec: Spec, change: Change | None = None) -> str:
    made, files = generate(spec), (f"{spec.network_name}.onnx", f"{name.replace('/', '-')}.vnnlib")
    shutil.copyfile(made.network_path, FOLDER / files[0])
    prop = read_vnnlib(made.property_path)
    write_vnnlib(change(read_onnx(made.network_path), prop) if change else prop, FOLDER / files[1])
    network, written = (f"regression/{file}" for file in files)
    expected = {"expected": made.expected} if made.expected and not change else {}
    return block("instance", name=name, network=network, property=written, **expected)


def nearly_proved(network: Network, prop: Property) -> Property:
    """With its root bound near zero, where a small loss is a large share of it."""
    root = root_bound(encode(network, prop, "slopes+scaled").milp)
    return shifted(prop, round(LARGE_ROOT_BOUND - root, 1))


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    profiles, presets = json.dumps(PROFILES), json.dumps(list(PRESETS))[1:-1]
    repeats = (
        f'    {{ only = "models", match = "tiny/", profiles = {profiles}, '
        f"seeds = {i}, permutations = {i} }},"
        for i in range(REPEATS)
    )
    blocks = [
        HEADER.format(repeats="\n".join(repeats), profiles=profiles, presets=presets),
        *(freeze_model(*item) for item in MODELS.items()),
        *map(from_the_library, LIBRARY_FAMILIES),
        *(freeze_network(f"small/{name}", spec) for name, spec in SMALL.items()),
        *(freeze_network(f"search/{name}", spec) for name, spec in SEARCHES.items()),
        freeze_network("large/box", LARGE, nearly_proved),
    ]
    FOLDER.with_suffix(".toml").write_text("\n\n".join(blocks) + "\n")


if __name__ == "__main__":
    main()
