"""A folder of results. Its result.json lists what evopanel wrote, and nothing else is ever replaced."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from evopanel import _core
from evopanel._output.files import json_text, writing_to
from evopanel._output.swap import is_inside, is_unfinished, locked, swap
from evopanel._utils.arguments import listing
from evopanel._utils.system import check_closed, check_writable

_INDEX = "result.json"
_USUAL_FILES = ("report.html", "model.json", "settings.toml", "tables/rows.csv", "tables/columns.csv")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _earlier(folder: Path) -> tuple[str | None, dict[str, str]]:
    """The command whose results are in the folder, and the digest of each file that it wrote."""
    try:
        index = json.loads((folder / _INDEX).read_bytes())
        return index["command"], {**index["files"], _INDEX: ""}
    except OSError, ValueError, KeyError, TypeError:
        return None, {}


def _is_untouched(folder: Path, name: str, digest: str) -> bool:
    path = folder / name
    return path.is_file() and is_inside(folder, name) and _digest(path.read_bytes()) == digest


def _check_contents(folder: Path, command: str, names: Iterable[str]) -> None:
    earlier, written = _earlier(folder)
    if earlier not in (None, command):
        raise ValueError(
            f"{folder} holds the results of `evopanel {earlier}`, which would be overwritten. "
            "Choose another folder."
        )
    foreign = [name for name in (_INDEX, *names) if name not in written and (folder / name).exists()]
    foreign += [name for name in ("tables", "figures", "models") if (folder / name).is_file()]
    if foreign:
        raise ValueError(
            f"{folder} holds {listing(foreign, 3)}, which evopanel did not write and will not overwrite. "
            "Choose another folder."
        )
    for name in written:
        if is_inside(folder, name):
            check_closed(folder / name)


def check_folder(folder: Path, command: str, names: Iterable[str] = _USUAL_FILES) -> None:
    """Refuses a folder that cannot be written, or where something other than a rerun's files would go."""
    check_writable(folder, "write to")
    with locked(folder) if is_unfinished(folder) else nullcontext():
        _check_contents(folder, command, names)


def save_folder(
    place: str | os.PathLike[str], command: str, summary: Mapping[str, Any], files: Mapping[str, str]
) -> None:
    """An earlier run's file that has no successor would mislead, so it goes unless someone has edited it."""
    folder = Path(place)
    digests = {name: _digest(text.encode()) for name, text in files.items()}
    index = {**summary, "command": command, "evopanel": _core.__version__, "files": digests}
    check_writable(folder, "write to")
    with writing_to(folder), locked(folder):
        _check_contents(folder, command, files)
        stale = [
            name
            for name, digest in _earlier(folder)[1].items()
            if name not in files and _is_untouched(folder, name, digest)
        ]
        swap(folder, {_INDEX: json_text(index), **files, **dict.fromkeys(stale)})
