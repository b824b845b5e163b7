"""The counterexamples of a run, one file for each `sat` record."""

from pathlib import Path

import numpy as np

from networks.arrays import Array
from networks.errors import InputError
from networks.files import blaming

WITNESSES = "witnesses"


def write_witness(folder: Path, key: str, witness: dict[str, Array]) -> None:
    (folder / WITNESSES).mkdir(exist_ok=True)
    np.savez(folder / WITNESSES / f"{key}.npz", **witness)  # type: ignore[arg-type]


def read_witness(folder: Path | str, key: str) -> dict[str, Array]:
    """A record's flat `inputs`, `outputs` and `parameters` (the point before any deformation)."""
    path = Path(folder, WITNESSES, f"{key}.npz")
    with blaming(path), path.open("rb") as file:
        try:
            arrays = np.load(file)
            return {name: arrays[name] for name in ("inputs", "outputs", "parameters")}
        except Exception as error:  # Neither NumPy nor zipfile has one error for damage.
            raise InputError(f"the witness is damaged: {error}") from None
