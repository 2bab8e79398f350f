"""Where operating systems differ."""

import platform
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def is_windows() -> bool:
    return platform.system() == "Windows"


@contextmanager
def scratch_file(folder: Path) -> Iterator[Path]:
    """A new, empty file that is gone afterwards, unless it was renamed.

    It has the usual permissions of its folder. tempfile's files are for their owner alone, and on Windows
    it keeps trying in a folder that cannot be written.
    """
    path = folder / f".evopanel-{uuid.uuid4().hex}"
    path.touch(exist_ok=False)
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def check_writable(folder: Path, action: str) -> None:
    """For a folder that may not exist yet. `action` is such as "write to"."""
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    try:
        with scratch_file(nearest):
            pass
    except OSError as error:
        raise ValueError(f"Cannot {action} {folder}: {error.strerror}.") from None


def check_closed(path: Path) -> None:
    """Windows cannot replace a file that a program such as Excel has open."""
    if is_windows() and path.is_file():
        try:
            path.open("r+b").close()
        except PermissionError:
            raise ValueError(
                f"{path} is open in another program, or is read-only. Close it, or choose another name."
            ) from None
