"""Profiles and users' parameters."""

from collections.abc import Collection, Mapping
from typing import TypeAlias

from bench.solvers.protocol import Request
from networks.errors import InputError

Value: TypeAlias = bool | int | float | str
Settings: TypeAlias = Mapping[str, Value]

ABSOLUTE_GAP = 1e-9


def chosen_settings(
    request: Request, profiles: Mapping[str, Settings], reserved: Collection[str]
) -> dict[str, Value]:
    """The profile, then the user's parameters. `reserved` ones would change what a status means."""
    if request.profile not in profiles:
        raise InputError(f"unknown profile {request.profile!r}; choose from {', '.join(profiles)}")
    for name in request.parameters:
        if name.lower() in map(str.lower, reserved):
            raise InputError(
                f"the solver parameter {name!r} is set by relubench and cannot be given"
            )
    return {**profiles[request.profile], **request.parameters}


def bad_parameter(solver: str, name: str, value: Value) -> InputError:
    return InputError(f"{solver} has no parameter {name!r} that takes the value {value!r}")
