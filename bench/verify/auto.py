"""The `auto` strategy: attack, bounds, splitting and the solver, cheapest first."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property

import numpy as np

from bench.verify.attacker import Attacker
from bench.verify.clock import Clock, OutOfTime
from bench.verify.evidence import Evidence
from bench.verify.options import Options
from bench.verify.outcome import Outcome
from bench.verify.scheduler import Scheduler
from bench.verify.splitting.goal import Goal
from bench.verify.splitting.inputs import InputSearch
from bench.verify.splitting.neurons import NeuronSearch
from bench.verify.tasks import Model, Task
from encoders.bounds.interval import Bounds, Overflow
from encoders.bounds.propagation import Propagation, Tightener
from encoders.bounds.slopes import BackSubstitution
from encoders.formulations import SLOPE_STEPS, bounds_for
from networks.cases import Case, cases
from networks.formula import FALSE, And, Atom, members
from networks.input_set import InputSet
from networks.network import Network
from networks.property import Property
from networks.query import Query
import os
# Up to this many varying inputs, splitting the box beats splitting ReLUs.
FEW_INPUTS = int(os.environ.get("FEW", 6))


def verify_auto(network: Network, prop: Property, options: Options) -> Outcome:
    clock = Clock(options.timeout)
    with clock.phase("attack"):
        query = Query.of(network, prop)
    evidence = Evidence(network, prop, query, clock)
    try:
        return _Auto(query, options, evidence).run()
    except OutOfTime:
        return evidence.timed_out()
    except Overflow as overflow:
        return evidence.unsettled(str(overflow), "bounds")


class _Auto:
    def __init__(self, query: Query, options: Options, evidence: Evidence) -> None:
        self.query, self.options, self.evidence = query, options, evidence
        self.clock = evidence.clock
        self.attacker = Attacker(evidence, options.seed)
        self.open_cases = cases(query, query.formula)
        self.bounds_on_z: dict[Case, float] = dict.fromkeys(self.open_cases, -np.inf)
        self.bounded: dict[Case, Propagation] = {}

    def run(self) -> Outcome:
        check = self.clock.check
        fixed, optimised = BackSubstitution(0, check), BackSubstitution(SLOPE_STEPS, check)
        box = self.query.input_set
        few_inputs = np.count_nonzero(box.upper > box.lower) <= FEW_INPUTS
        stages: list[list[Tightener]] = [[fixed]] if few_inputs else [[fixed], [fixed, optimised]]
        for tighteners in stages:
            if self.attacker.strike(self.open_cases):
                return self.evidence.violated("attack")
            self._bound(tighteners)
            if not self.open_cases:
                return self.evidence.proved("bounds")
        self.open_cases.sort(key=self.attacker.least.__getitem__)
        with self.clock.phase("bounds"):
            tasks = {case: self._task(case, few_inputs) for case in self.open_cases}
        return Scheduler(self.options, self.evidence, self.attacker).finish(tasks)

    def _bound(self, tighteners: list[Tightener]) -> None:
        """Bound each distinct box once, and drop the cases that this closes."""
        by_box = defaultdict(list)
        for case in self.open_cases:
            by_box[case.lower.tobytes(), case.upper.tobytes()].append(case)
        self.open_cases = []
        for group in by_box.values():
            with self.clock.phase("bounds"):
                self.clock.check()
                bounded = Propagation(self.query.margins, group[0].lower, group[0].upper, tighteners)
                lower = bounded.bounds.lower[-1]
                values = self.query.max_layers([case.formula for case in group])(lower)
                for case, value in zip(group, values.tolist(), strict=True):
                    self.bounds_on_z[case] = max(self.bounds_on_z[case], value)
                    if self.query.still_open(lower, case.formula) != FALSE:
                        self.open_cases.append(case)
                        self.bounded[case] = bounded
            self.evidence.bound = min(self.bounds_on_z.values())

    def _task(self, case: Case, few_inputs: bool) -> Task:
        query, bounded, bound = self.query, self.bounded[case], self.bounds_on_z[case]
        parts = members(And, case.formula)
        atoms = [query.positions[part] for part in parts if isinstance(part, Atom)]
        if len(atoms) == len(parts) and bounded.reduced.inputs and not query.input_set.constraints:
            goal = Goal.of(bounded, np.array(atoms), query.clearance)
            # A search closes what is above zero, but this bound has not cleared the clearance.
            return (InputSearch if few_inputs else NeuronSearch)(goal, min(bound, 0.0))
        box = InputSet(case.lower, case.upper, query.input_set.constraints)
        bounds = self._bounds_with_rows if box.constraints else bounded.bounds
        return Model(replace(query, formula=case.formula, input_set=box), bounds, bound)

    @cached_property
    def _bounds_with_rows(self) -> Bounds:
        """Only LPs can use the rows of an input set, so this is where they pay."""
        return bounds_for("lp", self.query.margins, self.query.input_set, self.clock.check)
