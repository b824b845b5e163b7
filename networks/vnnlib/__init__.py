"""VNN-LIB in (1.0, and 2.0) and out (1.0)."""

from networks.vnnlib.reader import read_vnnlib
from networks.vnnlib.writer import write_vnnlib

__all__ = ["read_vnnlib", "write_vnnlib"]
