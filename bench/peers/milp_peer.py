"""What the two modelling libraries lack: VNN-LIB, a loop over its disjuncts, and a verdict."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import onnx
from threadpoolctl import threadpool_limits

from bench.peers.entry import Answer
from networks.arrays import Array
from networks.errors import InputError
from networks.formula import And, Atom, disjuncts, members
from networks.vnnlib import read_vnnlib

MAX_DISJUNCTS = 10_000
# A search stops at a violation this deep, which survives solver tolerances and float32.
TARGET = -1e-4
CUTOFF = 1e-6


@dataclass(frozen=True, eq=False)
class Case:
    """One disjunct: a box of inputs, and atoms that must all hold."""

    lower: Array
    upper: Array
    atoms: list[Atom]


class PeerModel(Protocol):
    def search(self, atoms: list[Atom], deadline: float) -> Answer:
        """Minimise the atoms' largest margin: unsat above CUTOFF, and stop at TARGET."""


def decide_by_cases(
    build: Callable[[Path, Array, Array], PeerModel], network: Path, vnnlib: Path, deadline: float
) -> Answer:
    """One MILP a disjunct, reusing the network's model for as long as the box stays the same."""
    threadpool_limits(1)
    verdict, built_for = "unsat", None
    for case in read_cases(vnnlib):
        box = case.lower.tobytes(), case.upper.tobytes()
        if box != built_for:
            model, built_for = build(network, case.lower, case.upper), box
        if time.monotonic() >= deadline:
            return "timeout", None
        found, inputs = model.search(case.atoms, deadline)
        if inputs is not None:
            return "sat", np.clip(list(inputs), case.lower, case.upper)
        if found != "unsat":
            verdict = found
    return verdict, None


def read_cases(vnnlib: Path) -> list[Case]:
    prop = read_vnnlib(vnnlib)
    cases = []
    for disjunct in disjuncts(prop.violation, MAX_DISJUNCTS):
        lower, upper, atoms = prop.input_set.lower.copy(), prop.input_set.upper.copy(), []
        for atom in members(And, disjunct):
            if not isinstance(atom, Atom):
                raise InputError(f"{vnnlib} has more than {MAX_DISJUNCTS} disjuncts")
            if atom.outputs or len(atom.inputs) > 1:
                atoms.append(atom)
                continue
            [(index, weight)] = atom.inputs
            side, tighter = (upper, min) if weight > 0 else (lower, max)
            side[index] = tighter(side[index], -atom.constant / weight)
        if (lower <= upper).all():
            cases.append(Case(lower, upper, atoms))
    return cases


def margin(atom: Atom, inputs: Any, outputs: Any) -> Any:
    """The atom's left side, over a library's own variables."""
    sides = ((atom.inputs, inputs), (atom.outputs, outputs))
    terms = (weight * variables[index] for side, variables in sides for index, weight in side)
    return sum(terms, atom.constant)


def embed(network: Path, into: Callable[[onnx.ModelProto], Any]) -> Any:
    """Hand over the file as it is or, if the peer refuses it, rewritten as Gemm and Relu."""
    try:
        return into(onnx.load(network))
    except Exception:  # Their readers fail with every kind of exception.
        from networks.onnx import read_onnx, to_model

        return into(to_model(read_onnx(network)))
