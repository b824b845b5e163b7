"""Things that users choose by name: ours, and those that other packages add by entry points."""

import functools
import hashlib
import pkgutil
from typing import Any

from networks.errors import InputError


class Registry(dict[str, str]):
    """Our own names, each with its `module` or `module:attribute`. No plug-in can replace one.

    Nothing is imported, and no entry point is looked up, until it is needed.
    """

    def __init__(self, noun: str, group: str, built_in: dict[str, str]) -> None:
        super().__init__(built_in)
        self.noun, self.group = noun, group

    def names(self) -> tuple[str, ...]:
        return (*self, *sorted(_plug_ins(self.group).keys() - self.keys()))

    def locate(self, name: str) -> str:
        if found := self.get(name) or _plug_ins(self.group).get(name):
            return found
        raise InputError(f"unknown {self.noun} {name!r}; choose from {', '.join(self.names())}")

    def load(self, name: str) -> Any:
        target, what = self.locate(name), f"{self.noun} {name}"
        try:
            return pkgutil.resolve_name(target if ":" in target else f"{target}:")
        except ModuleNotFoundError as error:
            package = str(error.name).partition(".")[0]
            raise InputError(f"{what} needs a missing package: pip install {package}") from None
        except (ImportError, AttributeError, OSError, SyntaxError) as error:
            raise InputError(f"{what} cannot be loaded: {error}") from None

    def fingerprint(self, name: str) -> str:
        """A digest of the package that a plug-in's code is in. Empty for our own names."""
        return "" if name in self else _digest(self.locate(name))


@functools.cache
def _plug_ins(group: str) -> dict[str, str]:
    from importlib.metadata import entry_points

    return {each.name: each.value for each in entry_points(group=group)}


@functools.cache
def _digest(target: str) -> str:
    from networks.fingerprint import code_files, digest

    module, _, attribute = target.partition(":")
    code = digest(code_files(module))
    return hashlib.sha256(f"{module} {attribute} {code}".encode()).hexdigest()[:10]
