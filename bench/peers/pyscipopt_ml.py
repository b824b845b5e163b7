"""PySCIPOpt-ML's big-M formulation, solved by SCIP."""

import functools
import time
from pathlib import Path

import numpy as np
import onnx
from pyscipopt import Constraint, Model
from pyscipopt_ml import add_predictor_constr

from bench.peers.entry import Answer, run_peer
from bench.peers.milp_peer import CUTOFF, TARGET, decide_by_cases, embed, margin
from networks.arrays import Array
from networks.formula import Atom

VERDICTS = {"infeasible": "unsat", "timelimit": "timeout"}
FORMULATION = "bigm"


class ScipModel:
    def __init__(self, network: Path, lower: Array, upper: Array) -> None:
        embed(network, functools.partial(self._formulate, lower, upper))
        self.z = self.model.addVar(lb=-1, ub=CUTOFF, obj=1)
        self.violation: list[Constraint] = []
        self.model.setParam("limits/primal", TARGET)

    def _formulate(self, lower: Array, upper: Array, graph: onnx.ModelProto) -> None:
        self.model = Model()
        self.model.hideOutput()
        bounds = zip(lower, upper, strict=True)
        self.inputs = [self.model.addVar(lb=low, ub=high) for low, high in bounds]
        samples = np.array([self.inputs], object)
        predictor = add_predictor_constr(self.model, graph, samples, formulation=FORMULATION)
        self.outputs = predictor.output.ravel()

    def search(self, atoms: list[Atom], deadline: float) -> Answer:
        model = self.model
        model.freeTransform()
        for constraint in self.violation:
            model.delCons(constraint)
        margins = (margin(atom, self.inputs, self.outputs) for atom in atoms)
        self.violation = [model.addCons(side <= self.z) for side in margins]
        model.setParam("limits/time", min(1e9, max(0, deadline - time.monotonic())))
        model.optimize()
        if model.getNSols() and model.getObjVal() <= 0:
            return "sat", [model.getVal(variable) for variable in self.inputs]
        return VERDICTS.get(model.getStatus(), "unknown"), None


if __name__ == "__main__":
    run_peer(functools.partial(decide_by_cases, ScipModel))
