"""Seeded families of instances, scaled by width and depth and cached on disk."""

from networks.families.instances import Generated, generate
from networks.families.spec import FAMILIES, Spec

__all__ = ["FAMILIES", "Generated", "Spec", "generate"]
