"""The counterexamples of a run, one file for each `sat` record."""

from pathlib import Path

import numpy as np

from networks.arrays import Array

WITNESSES = "witnesses"


def write_witness(folder: Path, key: str, witness: dict[str, Array]) -> None:
    (folder / WITNESSES).mkdir(exist_ok=True)
    np.savez(folder / WITNESSES / f"{key}.npz", **witness)  # type: ignore[arg-type]


def read_witness(folder: Path | str, key: str) -> dict[str, Array]:
    """A record's flat `inputs`, `outputs` and `parameters` (the point before any deformation)."""
    with np.load(Path(folder, WITNESSES, f"{key}.npz")) as arrays:
        return dict(arrays)
