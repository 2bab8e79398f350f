"""The largest tables that are read. Each limit is checked before the cells are."""

from pathlib import Path

MOST_BYTES = 2 * 10**9
MOST_ROWS = 2_000_000
MOST_COLUMNS = 100_000
MOST_CELLS = 250_000_000


def check_size(path: Path) -> None:
    if (size := path.stat().st_size) > MOST_BYTES:
        raise ValueError(f"it is {size / 1e9:.1f} GB, and the limit is {MOST_BYTES / 1e9:.0f} GB")


def check_shape(rows: int, columns: int) -> None:
    counts = {
        "rows": (rows, MOST_ROWS),
        "columns": (columns, MOST_COLUMNS),
        "cells": (rows * columns, MOST_CELLS),
    }
    for what, (count, most) in counts.items():
        if count > most:
            raise ValueError(f"The table has {count:,} {what}, and the limit is {most:,}.")
