"""One conjunction of atoms, as a reduced network whose last layer holds their margins."""

from dataclasses import dataclass

import numpy as np

from encoders.expression import Expression, power_of_two_above
from encoders.margins import balancing_factors
from networks.arrays import Array, Matrix, dense
from networks.formula import all_of, at_most
from networks.input_set import InputSet
from networks.network import Affine, Network, Node, Relu
from networks.property import Property
from networks.query import Query
from prover.relaxation.propagation import Propagation
from prover.relaxation.reduced import Reduced


@dataclass(frozen=True, eq=False)
class Goal:
    """To prove: at every point of the domain, some neuron of the last layer is above zero.

    Those neurons are margins less their clearance, divided by `unit` or by less.
    """

    network: Reduced
    lower: Array
    upper: Array
    box: Expression
    unit: float

    @classmethod
    def of(cls, bounded: Propagation, atoms: Array, clearance: Array) -> "Goal":
        margins = bounded.outputs.take(atoms).shifted(-clearance[atoms])
        factors = balancing_factors(margins.size)
        factors /= power_of_two_above((factors * margins.size).max())
        network = bounded.reduced.with_layer(margins.scaled(factors))
        lower = np.append(bounded.lower, -np.ones(len(atoms)))
        upper = np.append(bounded.upper, np.zeros(len(atoms)))
        return cls(network, lower, upper, bounded.box, float(1 / factors.min()))

    @property
    def even_weights(self) -> Array:
        """Multipliers that weigh the margins alike."""
        multipliers = np.zeros(self.network.neurons, np.float32)
        margins = multipliers[self.network.layers[-1]]
        margins += 1 / len(margins)
        return multipliers


@dataclass(frozen=True, eq=False)
class Leaf:
    """A part of a goal that splitting has not closed: a domain, and any forced `phases`."""

    goal: Goal
    lower: Array
    upper: Array
    phases: Array
    bound: float

    def as_query(self) -> Query:
        """A query on a plain box that has a violation if this leaf has one.

        A forced neuron becomes linear, and its sign one more atom, so the model stays feasible.
        """
        network, inputs = self.goal.network, self.goal.network.inputs
        weights, last = dense(network.weights), network.layers[-1]
        on, off = self.lower[inputs:] >= 0, self.upper[inputs:] <= 0
        signs = -self.phases.astype(float)
        signs[last] = 1
        asked = np.flatnonzero(signs)
        nodes: list[Node] = []
        sources = {0: np.arange(inputs)}  # The variables that each tensor holds.
        masks: dict[int, Array] = {0: np.ones(inputs, bool)}
        selections: dict[int, Matrix] = {}
        for layer in network.layers:
            terms = {t: weights[layer][:, sources[t]] * masks[t] for t in sources}
            nodes.append(Affine(dict(terms), network.bias[layer]))
            neurons = np.arange(layer.start, layer.stop)
            selections[len(nodes)] = (asked[:, None] == neurons) * signs[layer]
            sources[len(nodes)], masks[len(nodes)] = inputs + neurons, on[layer]
            nodes.append(Relu(len(nodes)))
            sources[len(nodes)], masks[len(nodes)] = inputs + neurons, ~(on | off)[layer]
        nodes.append(Affine(selections, np.zeros(len(asked))))
        # Allows for the slack that the plain network has no place for.
        limit = 100 * float(network.slack.max())
        violation = all_of(at_most(limit, outputs={row: 1}) for row in range(len(asked)))
        box = InputSet(self.lower[:inputs], self.upper[:inputs])
        return Query.of(Network(inputs, tuple(nodes)), Property(box, violation))
