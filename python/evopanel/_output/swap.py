"""Replaces a folder's files as one.

Before any file changes, copies of the old ones and a journal are put in a hidden folder. While the journal
exists the swap is unfinished, and whoever next holds the lock undoes it. Deleting the journal commits.
"""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from evopanel._output.files import write_file

_LOCK = ".evopanel.lock"
_STAGING = ".evopanel-swap"
_JOURNAL = "journal.json"


def is_inside(folder: Path, name: str) -> bool:
    """The names in a folder from someone else could point anywhere."""
    return (folder / name).resolve().is_relative_to(folder.resolve())


def is_unfinished(folder: Path) -> bool:
    return (folder / _STAGING).exists()


def _undo(folder: Path) -> None:
    """It may be interrupted too, and run again."""
    staging = folder / _STAGING
    journal = staging / _JOURNAL
    if journal.exists():
        for number, (name, existed) in enumerate(json.loads(journal.read_bytes()).items()):
            old, target = staging / f"{number}.old", folder / name
            if not is_inside(folder, name):
                continue
            if (staging / f"{number}.new").exists():
                # Not yet replaced. It may be open in another program, which is why the swap failed.
                continue
            if old.exists():
                old.replace(target)
            elif not existed:
                target.unlink(missing_ok=True)
        journal.unlink()
    if staging.exists():
        shutil.rmtree(staging)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Waits for any other save to the folder, and mends one that was killed."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _LOCK):
        try:
            _undo(folder)
            yield
        finally:
            # A waiting save sees that the file has gone, and locks a new one. On Windows filelock removes it.
            with suppress(OSError):
                (folder / _LOCK).unlink()


def swap(folder: Path, files: Mapping[str, str | None]) -> None:
    """Gives each file its text, or deletes it for None. The caller holds the lock."""
    staging = folder / _STAGING
    try:
        staging.mkdir()
        existed = {name: (folder / name).is_file() for name in files}
        for number, (name, text) in enumerate(files.items()):
            if existed[name]:
                shutil.copy2(folder / name, staging / f"{number}.old")
            if text is not None:
                (staging / f"{number}.new").write_text(text, encoding="utf-8", newline="")
        write_file(staging / _JOURNAL, json.dumps(existed))
        for number, (name, text) in enumerate(files.items()):
            if text is None:
                (folder / name).unlink()
            else:
                (folder / name).parent.mkdir(exist_ok=True)
                (staging / f"{number}.new").replace(folder / name)
        (staging / _JOURNAL).unlink()
    finally:
        _undo(folder)
