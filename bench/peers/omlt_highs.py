"""OMLT's big-M formulation in Pyomo, solved by HiGHS."""

import functools
import logging
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pyomo.environ as pyo
from omlt import OmltBlock
from omlt.io.onnx import load_onnx_neural_network
from omlt.neuralnet import FullSpaceNNFormulation
from pyomo.contrib.appsi.base import TerminationCondition
from pyomo.contrib.appsi.solvers import Highs

from bench.peers.entry import Answer, run_peer
from bench.peers.milp_peer import CUTOFF, TARGET, decide_by_cases, embed, margin
from networks.arrays import Array
from networks.formula import Atom

# Pyomo would otherwise spend time warning of each variable that starts outside its bounds.
logging.getLogger("pyomo.core").setLevel(logging.ERROR)

VERDICTS = {
    TerminationCondition.infeasible: "unsat",
    TerminationCondition.infeasibleOrUnbounded: "unsat",  # Every variable is bounded.
    TerminationCondition.maxTimeLimit: "timeout",
}


def build_model(network: Path, lower: Array, upper: Array) -> pyo.ConcreteModel:
    """The network over a box, with interval bounds, as the block `network` of a Pyomo model."""

    def formulate(graph: onnx.ModelProto) -> pyo.ConcreteModel:
        extents = graph.graph.input[0].type.tensor_type.shape.dim
        shape = [extent.dim_value for extent in extents if extent.dim_value > 0]
        keys = range(lower.size) if len(shape) == 1 else np.ndindex(*shape)
        bounds = dict(zip(keys, zip(lower.tolist(), upper.tolist(), strict=True), strict=True))
        model = pyo.ConcreteModel()
        model.network = OmltBlock()
        definition = load_onnx_neural_network(graph, input_bounds=bounds)
        model.network.build_formulation(FullSpaceNNFormulation(definition))
        return model

    return embed(network, formulate)


class OmltModel:
    def __init__(self, network: Path, lower: Array, upper: Array) -> None:
        self.model = model = build_model(network, lower, upper)
        self.inputs, self.outputs = _flat(model.network.inputs), _flat(model.network.outputs)
        model.z = pyo.Var(bounds=(-1, CUTOFF))
        model.objective = pyo.Objective(expr=model.z)
        self.solver = Highs()  # Persistent: the network is loaded into HiGHS once.
        self.solver.config.load_solution = False
        self.solver.highs_options = {"threads": 1, "objective_target": TARGET}
        self.solver.set_instance(model)

    def search(self, atoms: list[Atom], deadline: float) -> Answer:
        self.model.del_component("violation")
        self.model.violation = pyo.ConstraintList()
        for atom in atoms:
            self.model.violation.add(margin(atom, self.inputs, self.outputs) <= self.model.z)
        self.solver.config.time_limit = max(1e-3, deadline - time.monotonic())
        results = self.solver.solve(self.model)
        best = results.best_feasible_objective
        if best is None or best > 0:
            return VERDICTS.get(results.termination_condition, "unknown"), None
        values = results.solution_loader.get_primals()
        return "sat", [values.get(variable, variable.lb) for variable in self.inputs]


def _flat(variables: Any) -> list[Any]:
    return [variables[index] for index in sorted(variables.keys())]


if __name__ == "__main__":
    run_peer(functools.partial(decide_by_cases, OmltModel))
