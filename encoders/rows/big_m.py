"""The big-M model of the literature: each neuron's own bounds for its Ms, and no rescaling."""

import numpy as np

from encoders.expression import Expression
from encoders.rows.interface import Kind, Neurons, group_maxima
from networks.arrays import Array


class Rows(Kind):
    rescaled = False

    def relu(self, a: Neurons, rewarded: Array) -> Expression:
        builder = self.builder
        self.big_m = float(np.maximum(-a.lower, a.upper).max(initial=self.big_m))
        b = builder.add_columns(a.known.clip(0), 0, a.upper)
        d = builder.add_columns(a.known > 0, integral=True)
        builder.add_rows(b - a.value, lower=0)
        builder.add_rows(b - a.value + d.scaled(-a.lower), upper=-a.lower)
        builder.add_rows(b - d.scaled(a.upper), upper=0)
        return b

    def maximum(self, a: Neurons, group: Array, rewarded: Array) -> Expression:
        least, most, m = self.limits(a, group)
        self.big_m = float(m.max(initial=self.big_m))
        b = self.builder.add_columns(group_maxima(a.known, group), least, most)
        d = self.choose_one(group, a.known)
        gap = b.take(group) - a.value
        self.builder.add_rows(gap, lower=0)
        self.builder.add_rows(gap + d.scaled(m), upper=m)
        return b

    def limits(self, a: Neurons, group: Array) -> tuple[Array, Array, Array]:
        """Bounds on each maximum, and how far it can lie above each candidate."""
        most = group_maxima(a.upper, group)
        return group_maxima(a.lower, group), most, np.maximum(most[group] - a.lower, 0)
