"""One conjunction of atoms, as a reduced network whose last layer holds their margins."""

from dataclasses import dataclass, replace

import numpy as np

from encoders.expression import Expression, power_of_two_above
from encoders.margins import balancing_factors
from networks.arrays import Array
from prover.relaxation.propagation import Propagation
from prover.relaxation.reduced import Reduced


@dataclass(frozen=True, eq=False)
class Goal:
    """To prove: at every point of the domain, some neuron of the last layer is above zero.

    Those neurons are margins less their clearance, divided by `unit` or by less. `relief[j, i]` is
    how fast the slack of neuron j falls with the upper bound on neuron i.
    """

    network: Reduced
    lower: Array
    upper: Array
    box: Expression
    unit: float
    relief: Array | None = None

    @classmethod
    def of(cls, bounded: Propagation, atoms: Array, clearance: Array, relieved: bool) -> "Goal":
        margins = bounded.outputs.take(atoms).shifted(-clearance[atoms])
        factors = balancing_factors(margins.size)
        factors /= power_of_two_above((factors * margins.size).max())
        network = bounded.reduced.with_layer(margins.scaled(factors))
        lower = np.append(bounded.lower, -np.ones(len(atoms)))
        upper = np.append(bounded.upper, np.zeros(len(atoms)))
        relief = None
        if relieved and bounded.has_relief:
            last = bounded.relief(len(bounded.network.nodes), atoms) * factors[:, None]
            relief = np.vstack([bounded.hidden_relief, last])
        return cls(network, lower, upper, bounded.box, float(1 / factors.min()), relief)

    def within(self, upper: Array) -> Reduced:
        """The network where each `a` is at most `upper`. Smaller values have smaller errors."""
        if self.relief is None:
            return self.network
        fall = self.upper[self.network.inputs :].clip(0) - upper.clip(0)
        relief = self.relief @ fall[: self.relief.shape[1]].clip(0)
        return replace(self.network, slack=self.network.slack - (1 - 1e-9) * relief)

    @property
    def even_weights(self) -> Array:
        """Multipliers that weigh the margins alike."""
        multipliers = np.zeros((self.network.neurons, 1), np.float32)
        margins = multipliers[self.network.layers[-1]]
        margins += 1 / len(margins)
        return multipliers
