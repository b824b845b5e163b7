"""Names of configurations, and numbers as tables and figures print them."""

import math
import re
from collections import Counter
from collections.abc import Collection

from bench.configuration import EXTERNAL, Axes
from bench.solvers import OPEN_SOLVERS
from encoders.rows import ROWS
from prover.bounds import BOUNDS
from prover.formulations import PRESETS

Named = tuple[Axes, str]  # The name is empty unless the suite gave one.
MISSING = "-"
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def labels(run: Collection[Named]) -> tuple[dict[Named, str], dict[Named, str]]:
    """Each configuration's label, and its method: the label without the solver."""
    names, methods = {}, {}
    for each in run:
        axes, name = each
        words = [word for word in printable(name).split() if word != axes.solver]
        methods[each] = " ".join(words) if name else _method(axes, [other for other, _ in run])
        names[each] = printable(name or f"{axes.solver} {methods[each]}").strip()
    # Runs taken together may use one name for two things.
    uses = Counter(names.values())
    for each in run:
        if each[1] and uses[names[each]] > 1:
            names[each] = methods[each] = printable(f"{each[1]} ({each[0]})")
    return names, methods


def _method(own: Axes, run: Collection[Axes]) -> str:
    """All but the solver, in as few words as tell a configuration from the rest of its run."""
    alike = [other for other in run if other.strategy == own.strategy]
    varied = {axis for axis in own._fields if len({getattr(other, axis) for other in alike}) > 1}
    shown = (varied | {"parameters", "formulation" if own.strategy == "milp" else ""}) - {"solver"}
    strategy = "" if own.strategy in ("milp", EXTERNAL) else own.strategy
    words = [word for axis, word in own.words().items() if axis in shown]
    return printable(" ".join(filter(None, [strategy, *words])))


def settings(axes: Axes) -> dict[str, str]:
    """What can be varied alone, in words. A formulation is two such things."""
    words = {axis: printable(word) or "default" for axis, word in axes.words().items()}
    label = words.pop("formulation")
    preset = PRESETS.get(label)
    bounds, rows = (preset.bounds, preset.rows) if preset else label.partition("+")[::2]
    return {"bounds": bounds, "rows": rows, **words}


def order(axes: Axes) -> tuple:
    """Weakest method first, outside entrants last."""
    own = settings(axes)
    return (
        _rank(axes.strategy, ["milp", "auto"]),
        _rank(own["bounds"], list(BOUNDS)),
        _rank(own["rows"], list(ROWS)),
        [word for axis, word in axes.words().items() if axis != "solver"],
        _rank(axes.solver, list(OPEN_SOLVERS)),
    )


def _rank(name: str, known: list[str]) -> tuple[int, str]:
    return (known.index(name) if name in known else len(known), name)


def printable(text: str) -> str:
    """Control characters would steer a terminal, end a table's row or make an SVG invalid."""
    return UNPRINTABLE.sub(" ", text)


def count(value: float) -> str:
    return MISSING if math.isnan(value) else f"{value:,.0f}"


def number(value: float) -> str:
    """Three significant digits."""
    if not math.isfinite(value):
        return MISSING if math.isnan(value) else str(value).replace("inf", "∞")
    return count(value) if 999.5 <= abs(value) < 1e7 else f"{value:.3g}"


def percent(share: float) -> str:
    return MISSING if math.isnan(share) else f"{share:.0%}"


def counted(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"
