"""Which jobs form a sweep, and which of them are independent of each other."""

import pandas as pd

from bench.analysis.labels import printable

LADDER = ["sweep", "depth"]
GENERATED = r"^(?P<network>.*)-(?P<image>i\d+)-r[^-]*$"


def proof_jobs(jobs: pd.DataFrame) -> pd.DataFrame:
    """The jobs of a sweep whose instance needs a proof, whichever of its records says so.

    `sweep` is their series, with the radius where that varies.
    """
    needing = jobs.instance[jobs.needs_proof.eq(True)].unique()
    placed = jobs[jobs.instance.isin(needing) & (jobs.width > 0)].dropna(subset=["family", "depth"])
    radii = zip(placed.radius_fraction, placed.radius, strict=True)
    radius = pd.Series([_radius_words(*each) for each in radii], placed.index, dtype=str)
    varies = radius.groupby(placed.series).transform("nunique") > 1
    return placed.assign(sweep=placed.series + radius.where(varies, ""))


def _series(family: object, data: object, training: object) -> str:
    """The defaults go unnamed."""
    words = [f"{data} data"] if isinstance(data, str) and data != "digits" else []
    if isinstance(training, str) and training != "ordinary":
        words.append(f"{training} training")
    return printable(", ".join([family, *words])) if isinstance(family, str) else ""


def _radius_words(fraction: float, radius: float) -> str:
    if pd.notna(fraction):
        return f", radius fraction {fraction:g}"
    return f", radius {radius:.3g}" if pd.notna(radius) else ""


def with_series_and_units(jobs: pd.DataFrame) -> pd.DataFrame:
    """Add the `series` (family, data and training) and the `unit` that intervals resample.

    That is the network where a ladder is `replicated`, with several networks a width. Otherwise
    it is the image, which the widths share, and outside a sweep the instance.
    """
    names = pd.Series(jobs.instance.unique(), jobs.instance.unique())
    parts = names.str.extract(GENERATED).loc[jobs.instance].set_axis(jobs.index)
    parts = parts.where(jobs.family.notna(), axis=0)
    network = parts.network.where(jobs.network.isna(), jobs.network)
    facts = zip(jobs.family, jobs.data, jobs.training, strict=True)
    series = pd.Series([_series(*each) for each in facts], jobs.index, dtype=str)
    ladder = [series, jobs.depth]
    networks = network.groupby([*ladder, jobs.width], dropna=False).transform("nunique")
    replicated = networks.groupby(ladder, dropna=False).transform("max") > 1
    unit = network.where(replicated, parts.image)
    unit = unit.where(unit.notna(), jobs.instance)
    return jobs.assign(series=series, network=network, replicated=replicated, unit=unit)
