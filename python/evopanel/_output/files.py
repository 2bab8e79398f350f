"""A result as the text of JSON and CSV files."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evopanel._utils.system import scratch_file

BYTE_ORDER_MARK = "\ufeff"


def plain(value: Any) -> Any:
    """As JSON would give it back."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def json_text(content: Mapping[str, Any]) -> str:
    """Strict JSON, in which a number that is not finite is null."""
    return json.dumps(plain(dict(content)), indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    cell = "; ".join(cell) if isinstance(cell, list | tuple) else cell
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def csv_text(table: pd.DataFrame) -> str:
    """A named index becomes the first columns."""
    flat = table.reset_index(drop=not any(table.index.names))
    texts = {
        name: flat[name].astype(object).map(_inert) for name in flat if flat[name].dtype.kind not in "biuf"
    }
    flat = flat.assign(**{str(name): text for name, text in texts.items()})
    text = flat.rename(columns=_inert).to_csv(index=False, lineterminator="\n")
    # Without the mark, Excel garbles accents. ASCII needs none, and some programs stumble over it.
    return text if text.isascii() else BYTE_ORDER_MARK + text


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """A full disk's error names no file."""
    try:
        yield
    except OSError as error:
        if error.errno is not None and error.filename is None:
            error.filename = str(path)
        raise


def write_file(path: Path, text: str) -> None:
    """Whatever happens, the path holds the whole earlier text or the whole new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with writing_to(path), scratch_file(path.parent) as new:
        new.write_text(text, encoding="utf-8", newline="")
        new.replace(path)
