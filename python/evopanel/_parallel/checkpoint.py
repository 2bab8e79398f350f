"""Finished tasks on disk, from which a killed run goes on."""

import hashlib
import os
import pickle
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

from evopanel._utils.system import check_writable


@cache
def _code_digest() -> bytes:
    """Two builds may share a version number, but not their code."""
    digest = hashlib.sha256()
    package = Path(__file__).parents[1]
    for path in sorted(path for path in package.rglob("*") if path.suffix in (".py", ".so", ".pyd")):
        digest.update(path.read_bytes())
    return digest.digest()


def _seal(name: str, content: bytes) -> bytes:
    return hashlib.sha256(name.encode() + content).digest()


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    key: str
    """It differs for any other data, settings, stage or code, and starts each file's name."""

    @classmethod
    def of(cls, place: str | os.PathLike[str], description: str) -> Self:
        check_writable(Path(place), "keep a checkpoint in")
        Path(place).mkdir(mode=0o700, parents=True, exist_ok=True)
        return cls(Path(place), _code_digest().hex()).part(description)

    def part(self, name: str) -> Self:
        return type(self)(self.folder, hashlib.sha256((self.key + name).encode()).hexdigest()[:32])

    def _path(self, task: int) -> Path:
        return self.folder / f"{self.key}-{task}.task"

    def load(self, count: int) -> dict[int, Any]:
        """A file that is cut short, damaged or renamed does not match its seal, and is passed over."""
        found = {}
        for task, path in ((task, self._path(task)) for task in range(count)):
            sealed = path.read_bytes() if path.exists() else b""
            if sealed[:32] == _seal(path.name, sealed[32:]):
                found[task] = pickle.loads(sealed[32:])
        return found

    def store(self, task: int, result: Any) -> None:
        path = self._path(task)
        content = pickle.dumps(result)
        # A task holds each person's scores, so only its owner may read it.
        path.touch(mode=0o600)
        path.write_bytes(_seal(path.name, content) + content)
