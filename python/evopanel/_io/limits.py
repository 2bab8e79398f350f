"""The largest tables that are read. Each limit is checked before the cells are."""

from pathlib import Path

MOST_BYTES = 2 * 10**9
# A small file may unpack to any size, and only unpacking it shows that.
MOST_UNPACKED_BYTES = 400 * 10**6
MOST_LINE_BYTES = 10**7
MOST_ROWS = 2_000_000
MOST_COLUMNS = 100_000
MOST_CELLS = 250_000_000


def check_size(path: Path) -> None:
    if (size := path.stat().st_size) > MOST_BYTES:
        raise ValueError(f"it is {size / 1e9:.1f} GB, and the limit is {MOST_BYTES / 1e9:.0f} GB")


def check_lines(content: bytes) -> None:
    start = 0
    while len(content) - start > MOST_LINE_BYTES:
        stop = start + MOST_LINE_BYTES
        start = max(content.rfind(end, start, stop) for end in (b"\n", b"\r")) + 1
        if not start:
            raise ValueError(f"one line is too long for a table: the limit is {MOST_LINE_BYTES / 1e6:.0f} MB")


def check_shape(rows: int, columns: int) -> None:
    counts = {
        "rows": (rows, MOST_ROWS),
        "columns": (columns, MOST_COLUMNS),
        "cells": (rows * columns, MOST_CELLS),
    }
    for what, (count, most) in counts.items():
        if count > most:
            raise ValueError(f"The table has {count:,} {what}, and the limit is {most:,}.")
