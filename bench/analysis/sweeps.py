"""Which jobs form a sweep, and which of them are independent of each other."""

import pandas as pd

from bench.analysis.labels import printable

LADDER = ["sweep", "depth"]
GENERATED = r"^(?P<network>.*)-(?P<image>i\d+)-r[^-]*$"


def proof_jobs(jobs: pd.DataFrame) -> pd.DataFrame:
    """The jobs of a sweep whose instance needs a proof, whichever of its records says so.

    `series` names their family, data and training, and `sweep` adds the radius where it varies.
    """
    needing = jobs.instance[jobs.needs_proof.eq(True)].unique()
    placed = jobs[jobs.instance.isin(needing) & (jobs.width > 0)].dropna(subset=["family", "depth"])
    facts = zip(placed.family, placed.data, placed.training, strict=True)
    series = pd.Series([series_name(*each) for each in facts], placed.index, dtype=str)
    radii = zip(placed.radius_fraction, placed.radius, strict=True)
    radius = pd.Series([_radius_words(*each) for each in radii], placed.index, dtype=str)
    varies = radius.groupby(series).transform("nunique") > 1
    return placed.assign(series=series, sweep=series + radius.where(varies, ""))


def series_name(family: str, data: object, training: object) -> str:
    """The defaults go unnamed."""
    words = [f"{data} data"] if isinstance(data, str) and data != "digits" else []
    if isinstance(training, str) and training != "ordinary":
        words.append(f"{training} training")
    return printable(", ".join([family, *words]))


def _radius_words(fraction: float, radius: float) -> str:
    if pd.notna(fraction):
        return f", radius fraction {fraction:g}"
    return f", radius {radius:.3g}" if pd.notna(radius) else ""


def with_units(jobs: pd.DataFrame) -> pd.DataFrame:
    """Add `replicated`, for ladders with several networks a width, and the `unit` to resample.

    That is the network if there are several. If not it is the image, which the widths share.
    """
    names = pd.Series(jobs.instance.unique(), jobs.instance.unique())
    parts = names.str.extract(GENERATED).loc[jobs.instance].set_axis(jobs.index)
    parts = parts.where(jobs.family.notna(), axis=0)
    network = jobs.network.astype(object).fillna(parts.network)
    ladder = [jobs[name] for name in ("family", "data", "training", "depth")]
    networks = network.groupby([*ladder, jobs.width], dropna=False).transform("nunique")
    replicated = networks.groupby(ladder, dropna=False).transform("max") > 1
    unit = network.where(replicated, parts.image).fillna(jobs.instance)
    return jobs.assign(network=network, replicated=replicated, unit=unit)
