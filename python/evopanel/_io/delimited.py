"""Text tables in any usual encoding, separator and decimal mark."""

import codecs
import csv
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import clevercsv
import pandas as pd

from evopanel._io.header import GAP_SPELLINGS, TOP_ROWS, Expected, header_row, labelled
from evopanel._io.limits import check_shape
from evopanel._io.numbers import decimal_mark, rewrite_numbers

# Nearly any bytes are valid cp1252, so it comes last.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_LINE_SEEN = 1500


def _encoding(content: bytes, given: str | None) -> str:
    allowed = [codecs.lookup(given).name] if given else _ENCODINGS
    matches = charset_normalizer.from_bytes(content, cp_isolation=allowed, threshold=1.0)
    if not matches:
        raise ValueError(f"it is not {given or 'UTF-8, UTF-16 or Western European'} text. Give its encoding")
    return min((match.encoding for match in matches), key=lambda name: given or _ENCODINGS.index(name))


def _separator(lines: list[str]) -> str:
    # The starts of the rows show it. A title does not, and a whole wide row takes long.
    rows = [line.rstrip("\n")[:_LINE_SEEN] for line in lines if line.strip()]
    rows = rows[len(rows) // 2 :] if len(rows) > 8 else rows
    marks = [mark for mark in ",;\t|" if 2 * sum(mark in line for line in lines) > len(rows)]
    if len(marks) > 1:
        dialect = clevercsv.Detector().detect("\n".join(rows), delimiters=marks)
        marks = [dialect.delimiter] if dialect and dialect.delimiter else marks
    return marks[0] if marks else " " if all(" " in row.strip() for row in rows) else ","


def _check_rows(rows: Iterable[list[str]], width: int, at: int, separator: str) -> None:
    """pandas pads a short row, whichever cell it lacks, and lets a stray quote swallow the rows after it."""
    for number, row in enumerate(rows, at + 2):
        # A much shorter row is a footnote, and will be left out as one.
        if width / 2 < len(row) - (separator == " " and row[-1:] == [""]) < width and any(row):
            raise ValueError(
                f"row {number} has fewer cells than the {width} names, so its values may be in the wrong "
                "columns. Give each gap its own cell"
            )
        if separator != " " and any(
            "\n" in cell and cell.count(separator) >= max(2, width - 1) for cell in row
        ):
            raise ValueError(f"a quotation mark in row {number} is not closed, and takes in the rows below")


def read_delimited(
    path: Path, content: bytes, expected: Expected, encoding: str | None, decimal: str | None
) -> tuple[pd.DataFrame, str]:
    """The table, and how it was read."""
    encoding = _encoding(content, encoding)
    codec = "utf-8-sig" if encoding == "utf_8" else encoding
    with path.open(encoding=codec) as text:
        lines = list(islice(text, TOP_ROWS))
    if lines and lines[0].count("\0") > len(lines[0]) / 3:
        raise ValueError("it is not plain text. If it is UTF-16, give the encoding utf-16-le")
    separator = _separator(lines)
    top = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    at = header_row(top, expected)
    header, rows = top[at], [row for row in top[at + 1 :] if any(cell.strip() for cell in row)]
    line_count = content.count(b"\n" if b"\n" in content else b"\r")
    check_shape(line_count - at - 1, len(header))

    def all_rows() -> Iterator[list[str]]:
        with path.open(encoding=codec, newline="") as text:
            yield from islice(csv.reader(text, delimiter=separator, skipinitialspace=True), at + 1, None)

    is_longer = rows and all(len(row) == len(header) + 1 for row in rows)
    if is_longer and any(any(row[len(header) :]) for row in all_rows()):
        # R writes no name above its row names.
        header = ["", *header]
    ids = expected.id_positions(header)
    # Whole numbers in the first rows settle nothing, so a file that holds a mark is read on.
    open_marks = b'"' if separator == "," else b".,"
    later = all_rows() if any(mark in content for mark in open_marks) else rows
    decimal = decimal or decimal_mark(later, ids, point_groups=separator == ";")
    read: Callable[..., Any] = partial(
        pd.read_csv,
        path,
        encoding=codec,
        skiprows=at + 1,
        sep=separator,
        skipinitialspace=True,
        decimal=decimal or ".",
        names=range(len(header)),
        index_col=False,
        # In a file of one column, a blank line is a person with a gap.
        skip_blank_lines=len(header) > 1,
        keep_default_na=False,
        na_values=GAP_SPELLINGS,
        dtype=dict.fromkeys(ids, str) or None,
    )
    with warnings.catch_warnings():
        # pandas only warns when it drops the cells of rows that are longer than the header.
        warnings.simplefilter("error", pd.errors.ParserWarning)
        warnings.simplefilter("error", pd.errors.DtypeWarning)
        try:
            # Reading in pieces uses all cores, but is slow for many columns and can type each differently.
            body = read(low_memory=len(header) < 1000)
        except pd.errors.DtypeWarning:
            body = read(low_memory=False)
    in_body = content.count(separator.encode()) - "".join(lines[: at + 1]).count(separator)
    if in_body != len(body) * (len(header) - 1) or separator == " " or len(body) < line_count - at - 1:
        _check_rows(all_rows(), len(header), at, separator)
    rewrite_numbers(body, ids, decimal)
    mark = "comma" if decimal == "," else "point"
    form = f"{encoding.replace('_', '-')} text, separated by {_SEPARATORS[separator]}, decimal {mark}"
    return labelled(body, header, at), f"{form}, names in row {at + 1}"
