"""What workers do. A job's task returns fields of its record, and its witness under `witness`."""

import functools
import importlib
import pickle
import pkgutil
import tempfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from bench.configuration import Configuration
from bench.configuration import verify as verify_with
from bench.records import facts_of
from bench.running.meter import Meter
from bench.solvers import get_solver
from bench.solvers.protocol import Request, Status
from bench.suites.files import File
from bench.suites.screening import bounds_prove
from bench.suites.suite import Instance
from encoders.files import read_milp, write_milp
from encoders.milp import Milp
from encoders.relaxation import root_bound
from networks import families
from networks.network import Network
from networks.onnx import Runtime, read_onnx
from networks.property import Property
from networks.vnnlib import read_vnnlib
from prover import single_model
from prover.clock import Clock
from prover.outcome import Outcome
from prover.single_model import encode

Fields = dict[str, Any]
MODEL_VERDICTS = {
    Status.OPTIMAL: "optimal",
    Status.INFEASIBLE: "infeasible",
    Status.TIME_LIMIT: "timeout",
    Status.ERROR: "error",
}


def preload(solvers: dict[str, tuple[str, str | None]]) -> dict[str, str]:
    """Import all that a job might, so that none is charged for it. Returns solvers' versions."""
    for package in ("encoders", "prover"):
        for module in pkgutil.walk_packages(
            importlib.import_module(package).__path__, f"{package}."
        ):
            importlib.import_module(module.name)
    return {build: get_solver(*arguments).version() for build, arguments in solvers.items()}


def generate(meter: Meter, specs: list[families.Spec], packed: bool) -> list[Instance]:
    meter.phase.set("generation")
    instances = list(map(instance_of, specs))
    return [instance.packed() for instance in instances] if packed else instances


def instance_of(spec: families.Spec) -> Instance:
    made = families.generate(spec, bounds_prove)
    files = File.at(made.network_path), File.at(made.property_path)
    return Instance(spec.name, *files, facts=facts_of(made))


def prepare(meter: Meter, instance: Instance, options: Configuration, with_root: bool) -> Fields:
    """Bounds and encoding, which all of an instance's jobs with one formulation share."""
    network, property = read(meter, instance)
    with meter.timed(options.timeout, "bounds"):
        prepared = single_model.prepare(network, property, options, options.timeout)
    fields = network_fields(network) | {"phase_seconds": prepared.seconds}
    if encoding := prepared.encoding:
        fields |= _model_fields(meter, encoding.milp, with_root)
        fields |= {"unstable": encoding.unstable, "big_m": encoding.big_m}
    # As bytes, it passes through the harness without being rebuilt there.
    return fields | {"prepared": pickle.dumps(prepared, pickle.HIGHEST_PROTOCOL)}


def decide(meter: Meter, pickled: bytes, options: Configuration, seconds_left: float) -> Fields:
    _warm_up(meter)
    prepared, options = pickle.loads(pickled), _ready(meter, options)
    with meter.timed(seconds_left, "solver"):
        outcome = single_model.decide(prepared, options, options.solve, options.timeout)
    return _outcome_fields(outcome)


def verify(meter: Meter, instance: Instance, options: Configuration) -> Fields:
    network, property = read(meter, instance)
    options = _ready(meter, options)
    with meter.timed(options.timeout, "attack"):
        outcome = verify_with(network, property, options)
    return network_fields(network) | _outcome_fields(outcome)


def solve_model(meter: Meter, file: File, options: Configuration, with_root: bool) -> Fields:
    meter.phase.set("reading")
    milp, options = _model(file), _ready(meter, options)
    permuted, profile = milp.permuted(options.permutation), options.axes.profile
    request = Request(
        options.timeout, seed=options.seed, profile=profile, parameters=options.parameters
    )
    with meter.timed(options.timeout, "solver"):
        solution = options.solve(permuted, request)
    return _model_fields(meter, milp, with_root) | {
        "verdict": MODEL_VERDICTS.get(solution.status, "unknown"),
        "phase": "solver",
        "reason": solution.message or solution.status.replace("_", " "),
        "bound": solution.bound,
        "best": solution.objective,
        "phase_seconds": {"loading": solution.load_seconds, "solver": solution.solve_seconds},
        "nodes": solution.nodes,
        "lp_iterations": solution.lp_iterations,
        "trace": solution.trace,
    }


def export(meter: Meter, instance: Instance, options: Configuration) -> bytes:
    """The MPS file of the model that a job's solver was given."""
    if instance.property is None:
        milp = _model(instance.file)
    else:
        milp = encode(
            *read(meter, instance), options.formulation, options.minimise, options.arithmetic
        ).milp
    with tempfile.TemporaryDirectory() as folder:
        write_milp(milp.permuted(options.permutation), Path(folder, "model.mps"))
        return Path(folder, "model.mps").read_bytes()


def read(meter: Meter, instance: Instance) -> tuple[Network, Property]:
    meter.phase.set("reading")
    _warm_up(meter)
    network, property = _network(instance.file), instance.property
    property = _property(property) if isinstance(property, File) else property
    assert property is not None
    property.check_fits(network)
    # A fresh object, so that no job gains from what an earlier one cached on it.
    return replace(network), property


def network_fields(network: Network) -> Fields:
    return {"relus": network.relu_count, "network_parameters": network.parameter_count}


def _ready(meter: Meter, options: Configuration) -> Configuration:
    """With the task's log, and its parameters checked outside the job's time."""
    get_solver(options.solver, options.program).try_parameters(options.parameters)
    return replace(options, log=meter.log)


@functools.cache
def _warm_up(meter: Meter) -> None:
    Clock.on_phase, Clock.on_bound = meter.phase.set, meter.phase.set_bound
    # The first session sets up the library.
    Runtime(Network.from_layers([(np.ones((1, 1)), np.zeros(1))]))


@functools.lru_cache(1)
def _network(file: File) -> Network:
    with file.on_disk() as path:
        return read_onnx(path)


@functools.lru_cache(1)
def _property(file: File) -> Property:
    with file.on_disk() as path:
        return read_vnnlib(path)


@functools.lru_cache(1)
def _model(file: File) -> Milp:
    with file.on_disk() as path:
        return read_milp(path)


def _model_fields(meter: Meter, milp: Milp, with_root: bool) -> Fields:
    meter.phase.set("root bound")
    return {
        "rows": milp.rows,
        "columns": milp.columns,
        "nonzeros": milp.matrix.nnz,
        "binaries": milp.binaries,
        "milp_hash": milp.hash,
        "root_bound": root_bound(milp) if with_root else None,
    }


def _outcome_fields(outcome: Outcome) -> Fields:
    same = "verdict phase reason bound best margin rounding allowance nodes lp_iterations trace"
    fields = {name: getattr(outcome, name) for name in same.split()}
    fields["phase_seconds"] = outcome.seconds
    if outcome.arithmetic:
        fields["arithmetic"] = outcome.arithmetic
    if outcome.model:
        fields |= asdict(outcome.model)
        fields["milp_hash"] = fields.pop("hash")
    if outcome.verdict == "sat":
        fields["witness"] = {
            "inputs": outcome.counterexample,
            "outputs": outcome.outputs,
            "parameters": outcome.parameters,
        }
    return fields
