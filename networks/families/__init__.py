"""Seeded families of instances, scaled by width and depth and cached on disk."""

from networks.families.instances import Generated, generate
from networks.families.spec import FAMILIES, TRAININGS, Spec, check_installed, default_family

__all__ = [
    "FAMILIES",
    "TRAININGS",
    "Generated",
    "Spec",
    "check_installed",
    "default_family",
    "generate",
]
