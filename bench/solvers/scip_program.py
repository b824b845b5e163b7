"""SCIP's own program, for a user's build and for reproductions."""

import re

from bench.solvers import scip
from bench.solvers.logs import NUMBER, field, round_down
from bench.solvers.program import MODEL, SOLUTION, Call, Program, named_values
from bench.solvers.protocol import Request, Solution, Status
from bench.solvers.settings import Value
from encoders.milp import Milp

SETTINGS = "settings.set"
EMPHASES = ("default", "aggressive", "fast", "off")
# The first two make it load and time a model as the library's adapter does.
PROGRAM_ONLY = {"reading/dynamicconss": False, "timing/reading": True, "write/printzeros": True}
STATUSES = {
    "optimal solution found": Status.OPTIMAL,
    "gap limit reached": Status.OPTIMAL,
    "infeasible": Status.INFEASIBLE,
    "unbounded": Status.UNBOUNDED,
    "primal limit reached": Status.TARGET,
    "time limit reached": Status.TIME_LIMIT,
    "node limit reached": Status.NODE_LIMIT,
    "total node limit reached": Status.NODE_LIMIT,
    "stall node limit reached": Status.NODE_LIMIT,
}
_ITERATIONS = r"^  (?:primal|dual|lex dual|barrier|diving/probing) LP *: +\S+ +\d+ +(\d+)"
_PROGRESS = rf"^. *([\d.]+)s\|.*?\| *({NUMBER}) \|[^|]+\|[^|]+\|[^|]+$"


class ScipProgram(Program):
    dialect = scip.DIALECT
    asks_version, says_version = "--version", r"SCIP version (\S+)"
    refuses_parameter = r"(?:WARNING|ERROR).* parameter <(.*?)>"

    def call(self, milp: Milp, request: Request) -> Call:
        settings = self.dialect.settings(request, request.target)
        commands = []
        for group in [name for name in settings if name in scip.GROUPS]:
            if (emphasis := str(settings.pop(group)).lower()) not in EMPHASES:
                raise self.dialect.bad_parameter(group, emphasis)
            commands.append(f"set {group} emphasis {emphasis}")
        commands += [f"set load {SETTINGS}", f"read {MODEL}"]
        commands += [] if request.cutoff is None else [f"set limits objective {request.cutoff}"]
        commands += ["optimize", f"write solution {SOLUTION}", "display statistics", "quit"]
        settings |= {**PROGRAM_ONLY, self.dialect.seconds: request.seconds}
        text = "".join(f"{name} = {_spelled(value)}\n" for name, value in settings.items())
        return Call([word for command in commands for word in ("-c", command)], {SETTINGS: text})

    def read(self, milp: Milp, log: str, saved: bytes, out_of_time: bool) -> Solution:
        ending = re.search(r"^SCIP Status +:.*\[(.*)\]", log, re.MULTILINE)
        reason = ending[1] if ending else ""
        progress = re.findall(_PROGRESS, log, re.MULTILINE)
        return Solution(
            STATUSES.get(reason, Status.ERROR),
            round_down(field(log, "Dual Bound"), 15),
            named_values(milp, saved.decode()),
            nodes=int(field(log, r"nodes \(total\)") or 0),
            lp_iterations=sum(map(int, re.findall(_ITERATIONS, log, re.MULTILINE))),
            trace=tuple((float(seconds), round_down(bound, 7)) for seconds, bound in progress),
            message=reason,
        )


def _spelled(value: Value) -> str:
    if isinstance(value, str):  # A single character is a type of its own.
        return value if len(value) == 1 or re.fullmatch(NUMBER, value) else f'"{value}"'
    return str(value).upper() if isinstance(value, bool) else str(value).removesuffix(".0")
