"""Running an outside verifier by the VNN-COMP protocol, and checking its witness."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from bench.configuration import EXTERNAL, Entrant
from bench.result_file import read_result
from bench.running.child import describe_exit, last_line
from bench.running.meter import Meter
from bench.running.tasks import Fields, network_fields, read
from bench.suites.configurations import PLACEHOLDER
from bench.suites.files import File
from bench.suites.suite import Instance
from networks.errors import InputError
from networks.files import MAX_FILE_BYTES, read_bytes
from networks.network import Network
from networks.property import Property
from prover.witness import replay


def run_entrant(meter: Meter, instance: Instance, entrant: Entrant, seconds: float) -> Fields:
    network, property = read(meter, instance)
    assert isinstance(instance.property, File)
    with (
        tempfile.TemporaryDirectory() as scratch,
        instance.file.on_disk() as onnx,
        instance.property.on_disk() as vnnlib,
    ):
        result, log = Path(scratch, "result.txt"), meter.log or Path(scratch, "output.log")
        values = {
            "python": sys.executable,
            "onnx": str(_unzipped(onnx, scratch)),
            "vnnlib": str(_unzipped(vnnlib, scratch)),
            "result": str(result),
            "timeout": repr(seconds).removesuffix(".0"),
        }
        command = [PLACEHOLDER.sub(lambda name: values[name[1]], word) for word in entrant.command]
        folder = entrant.folder if entrant.folder.is_dir() else scratch
        with log.open("wb") as output, meter.timed(seconds, EXTERNAL, external=True):
            status = subprocess.call(
                command, cwd=folder, stdout=output, stderr=output, process_group=0
            )
        meter.phase.set("replay")
        ending = f"it {describe_exit(status)}. {last_line(log)}".strip()
        answer = _judge(result, network, property, ending)
    return network_fields(network) | {"phase": EXTERNAL} | answer


def _unzipped(path: Path, folder: str) -> Path:
    if path.suffix.lower() != ".gz":
        return path
    plain = Path(folder, path.stem)
    plain.write_bytes(read_bytes(path, MAX_FILE_BYTES))
    return plain


def _judge(result: Path, network: Network, property: Property, ending: str) -> Fields:
    if not result.is_file():
        return {"verdict": "error", "reason": f"no result file: {ending}"}
    try:
        verdict, inputs = read_result(result, property.tensors)
    except InputError as error:
        return {"verdict": "error", "reason": str(error)}
    if verdict != "sat":
        return {"verdict": verdict, "reason": ending if verdict == "error" else "its own word"}
    if inputs is None:
        return {"verdict": "unknown", "reason": "it answered sat without a witness"}
    witness = replay(network, property, np.array(inputs))
    if witness is None:
        return {"verdict": "unknown", "reason": "it answered sat, but its witness does not replay"}
    return {"verdict": "sat", "reason": "its witness replays", "witness": vars(witness)}
