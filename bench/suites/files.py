"""An instance's file: known by its content, and able to travel to another machine."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from networks.errors import InputError
from networks.files import external_data, locate


@dataclass(frozen=True)
class File:
    """`names` are the file's own and those of its external data, relative to its folder."""

    path: Path
    digest: str
    names: tuple[str, ...]
    contents: tuple[bytes, ...] | None = field(default=None, compare=False, repr=False)

    @classmethod
    def at(cls, path: Path | str) -> "File":
        """The file at this path, or else its `.gz`, as VNN-COMP folders ship them."""
        path = locate(Path(path).absolute())
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        names = (path.name, *external_data(path))
        digest = hashlib.sha256()
        for name in names:
            with (path.parent / name).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return cls(path, digest.hexdigest(), names)

    def packed(self) -> "File":
        """A copy that carries its bytes, for a machine that cannot see this disk."""
        if self.contents is not None:
            return self
        contents = tuple((self.path.parent / name).read_bytes() for name in self.names)
        return replace(self, contents=contents)

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        if self.contents is None:
            if File.at(self.path) != self:
                raise InputError(f"{self.path.name} changed during the run; run it again")
            yield self.path
            return
        with tempfile.TemporaryDirectory() as folder:
            for name, content in zip(self.names, self.contents, strict=True):
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(content)
            yield Path(folder, self.path.name)
