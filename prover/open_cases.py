"""The cases of a query that are still open, with the bounds on each."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from itertools import compress

import numpy as np

from encoders.bounds import Bounds
from networks.cases import Case, cases
from networks.formula import atoms
from networks.network import Network
from prover.evidence import Concluded, Evidence
from prover.relaxation.propagation import Propagation, Tightener

# Up to this many varying inputs, splitting the box beats splitting ReLUs.
FEW_INPUTS = 12


class OpenCases:
    """Raises `Concluded` once bounds close the last of those that are `left`."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.query, self.clock = evidence, evidence.query, evidence.clock
        self.left = cases(self.query, self.query.formula)
        self.bounds_on_z: dict[Case, float] = dict.fromkeys(self.left, -np.inf)
        self.bounded: dict[Case, Propagation] = {}
        box, self._rests_on = self.query.input_set, "bounds"
        self.few_inputs = int(np.count_nonzero(box.upper > box.lower)) <= FEW_INPUTS

    @property
    def gap(self) -> float:
        return max(1e-300, -min(self.bounds_on_z[case] for case in self.left))

    def keep_only(self, left: Collection[Case], closed_by: str) -> None:
        for case in set(self.left) - set(left):
            self.bounds_on_z[case] = max(self.bounds_on_z[case], self.query.clearance.min())
            self._rests_on = closed_by
        self.left = list(left)

    def bound(self, tighteners: Sequence[Tightener], for_hidden: Sequence[Tightener] = ()) -> None:
        query = self.query

        def propagate(group: list[Case], z: Network) -> Propagation:
            first = group[0]
            if first in self.bounded:
                earlier = self.bounded[first].bounds
            else:  # Intervals cost little, and leave even an early time-out with a bound.
                earlier = Bounds([first.lower], [first.upper]).extended(query.margins, query.errors)
                self._note(group, z, earlier)
            box = first.lower, first.upper
            return Propagation(
                query.margins,
                *box,
                tighteners,
                earlier,
                for_hidden,
                query.errors,
                self.clock,
                sample=True,
            )

        self._improve(propagate)

    def tighten_margins(self, tightener: Tightener) -> None:
        def tighten(group: list[Case], _: Network) -> Propagation:
            wanted = np.zeros(len(self.query.positions), bool)
            wanted[[self.query.positions[a] for case in group for a in atoms(case.formula)]] = True
            self.bounded[group[0]].tighten_outputs(tightener, wanted)
            return self.bounded[group[0]]

        self._improve(tighten)

    def _improve(self, bound: Callable[[list[Case], Network], Propagation]) -> None:
        """Bound each distinct box once, and drop the cases that this closes."""
        query, by_box = self.query, defaultdict(list)
        for case in self.left:
            by_box[case.box_key].append(case)
        self.left = []
        for group in by_box.values():
            with self.clock.phase("bounds"):
                self.clock.check()
                z = query.max_layers([case.formula for case in group])
                bounded = bound(group, z)
                self.evidence.sampled |= bounded.drift.sampled
                self._note(group, z, bounded.bounds)
                is_open = z(np.where(bounded.bounds.lower[-1] > query.clearance, 1.0, -1.0)) < 0
                self.left += compress(group, is_open)
                self.bounded |= dict.fromkeys(group, bounded)
        self.bounded = {case: self.bounded[case] for case in self.left}
        if not self.left:
            raise Concluded(self.evidence.proved(self._rests_on))

    def _note(self, group: list[Case], z: Network, bounds: Bounds) -> None:
        with np.errstate(invalid="ignore"):  # An infinite bound gives NaN, which `max` passes over.
            values = z(bounds.lower[-1])
        for case, value in zip(group, values.tolist(), strict=True):
            self.bounds_on_z[case] = max(self.bounds_on_z[case], value)
        self.evidence.raise_bound(min(self._ceiling, *self.bounds_on_z.values()))

    @cached_property
    def _ceiling(self) -> float:
        """Just outside a case's own box, z is only just above zero."""
        has_own_boxes = any(atom.inputs for atom in self.query.positions)
        return float(self.query.clearance.min()) if has_own_boxes else np.inf
