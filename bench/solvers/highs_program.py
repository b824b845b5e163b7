"""HiGHS's own program, for a user's build and for reproductions."""

import re

import highspy

from bench.solvers import highs
from bench.solvers.child_process import Workspace
from bench.solvers.clock import Clock
from bench.solvers.logs import NUMBER, field, round_down
from bench.solvers.program import MODEL, SOLUTION, Call, Program, named_values
from bench.solvers.protocol import Request, Solution, Status
from bench.solvers.settings import with_cutoff_row
from encoders.milp import Milp

SETTINGS = "settings.opt"
STATUSES = {highspy.Highs().modelStatusToString(code): s for code, s in highs.STATUSES.items()}
_PROGRESS = rf"^ . +\S+ +\S+ +\S+ +[\d.]+% +({NUMBER}) .* ([\d.]+)s$"


class HighsProgram(Program):
    dialect = highs.DIALECT
    asks_version, says_version = "--version", r"HiGHS (?:version )?(\d\S+)"
    refuses_parameter = r'ERROR:.*? option "(.*?)"'

    lacks: frozenset[str] = frozenset()

    def search(self, place: Workspace, milp: Milp, request: Request, clock: Clock) -> Solution:
        """An older build stops at a profile's option that it lacks, so that one is left out."""
        answer = super().search(place, milp, request, clock)
        unknown = re.findall(self.refuses_parameter, answer.message)
        if lacks := (highs.PROFILES[request.profile].keys() & unknown) - self.lacks:
            self.lacks |= lacks
            return self.search(place, milp, request, clock)
        return answer

    def model(self, milp: Milp, request: Request) -> Milp:
        return with_cutoff_row(milp, request.cutoff)

    def call(self, milp: Milp, request: Request) -> Call:
        settings = highs.settings(milp, request) | {self.dialect.seconds: request.seconds}
        left_out = self.lacks - request.parameters.keys()
        text = "".join(
            f"{name} = {value}\n" for name, value in settings.items() if name not in left_out
        )
        arguments = ["--model_file", MODEL, "--options_file", SETTINGS, "--solution_file", SOLUTION]
        return Call(arguments, {SETTINGS: text})

    def read(self, milp: Milp, log: str, saved: bytes, out_of_time: bool) -> Solution:
        primal = saved.decode().partition("# Rows")[0]
        reason = primal.partition("Model status\n")[2].partition("\n")[0]
        status = STATUSES.get(reason, Status.ERROR)
        if milp.binaries:
            bound = round_down(field(log, "Dual bound"), 12)
        else:
            bound = round_down(field(primal, "Objective") if status is Status.OPTIMAL else None, 13)
        progress = re.findall(_PROGRESS, log, re.MULTILINE)
        return Solution(
            status,
            bound,
            named_values(milp, primal) if "\nFeasible\n" in primal else None,
            nodes=int(field(log, "Nodes") or 0),
            lp_iterations=int(field(log, "(?:LP|Simplex +) ?iterations") or 0),
            trace=tuple((float(seconds), round_down(bound, 7)) for bound, seconds in progress),
            message=reason,
        )
