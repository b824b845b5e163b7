"""Reading a TOML table key by key, so that every mistake is named in one line."""

import difflib
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from bench.configuration import MAX_WHOLE
from networks.errors import InputError

MAX_SECONDS = 10**7
REQUIRED: Any = object()


@dataclass(frozen=True)
class Kind:
    description: str
    accepts: Callable[[Any], bool]
    convert: Callable[[Any], Any] = lambda value: value


def _number(description: str, low: float, high: float = math.inf) -> Kind:
    return Kind(description, lambda v: type(v) in (int, float) and low < v < high, float)


def _whole(low: int) -> Kind:
    description = f"a whole number from {low} to {MAX_WHOLE}"
    return Kind(description, lambda v: type(v) is int and low <= v <= MAX_WHOLE)


def one_of(names: Sequence[str]) -> Kind:
    return Kind(f"one of {', '.join(names)}", lambda value: value in names)


TEXT = Kind("text in quotes", lambda value: isinstance(value, str) and bool(value.strip()))
FLAG = Kind("true or false", lambda value: isinstance(value, bool))
TABLE = Kind("a table", lambda value: isinstance(value, dict))
NUMBER = _number("a number", -math.inf)
POSITIVE = _number("a number above zero", 0)
NOT_NEGATIVE = _number("a number, zero or more", -math.ulp(0))
SECONDS = _number(f"a number of seconds above 0 and below {MAX_SECONDS}", 0, MAX_SECONDS)
COUNT = _whole(1)
WHOLE = _whole(0)


def unknown(what: str, name: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(name.lower(), known, 1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"
    return f"unknown {what} {name!r}; {hint}"


class Table:
    def __init__(self, values: dict[str, Any], place: str, keys: Collection[str]) -> None:
        self.values, self.place = values, place
        for key in values:
            if key not in keys:
                raise self.error(unknown("key", key, keys))

    def error(self, message: str) -> InputError:
        return InputError(f"{self.place}: {message}")

    def one(self, key: str, kind: Kind, default: Any = REQUIRED) -> Any:
        if key in self.values:
            return self._checked(key, kind, self.values[key])
        if default is REQUIRED:
            raise self.error(f"{key} is missing")
        return default

    def many(self, key: str, kind: Kind, default: Any = REQUIRED) -> list[Any]:
        """A list of values. One value alone stands for a list of one."""
        values = self.values.get(key)
        if not isinstance(values, list):
            return [self.one(key, kind)] if key in self.values else self.one(key, kind, default)
        if not values:
            raise self.error(f"{key} is empty")
        return [self._checked(key, kind, value) for value in values]

    def tables(self, key: str, keys: Collection[str]) -> list["Table"]:
        blocks = enumerate(self.many(key, TABLE, []), 1)
        return [Table(block, f"{self.place}, [[{key}]] {n}", keys) for n, block in blocks]

    def _checked(self, key: str, kind: Kind, value: Any) -> Any:
        if not kind.accepts(value):
            raise self.error(f"{key} must be {kind.description}, not {value!r}")
        return kind.convert(value)
