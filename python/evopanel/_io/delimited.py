"""Text tables in any usual encoding, separator and decimal mark."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from io import BytesIO, TextIOWrapper
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd

from evopanel._io.contents import Contents, Expected
from evopanel._io.header import TOP_ROWS, header_row, labelled
from evopanel._io.limits import check_lines, check_shape
from evopanel._io.missing import GAP_SPELLINGS
from evopanel._io.numbers import decimal_mark, rewrite_numbers
from evopanel._utils.arguments import listing
from evopanel._utils.arrays import spans
from evopanel._utils.frames import columns_of_kind
from evopanel._utils.privacy import SMALLEST_GROUP

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_TOP_CHARACTERS = 2_000_000
_DIALECT_CHARACTERS = 500
_DIALECT_ROWS = 30
_MARKUP = re.compile(r'\s*(<[a-z!?]|\[?\s*\{\s*")', re.IGNORECASE)


def _encoding(content: bytes) -> str:
    # Judged by its looks, UTF-8 with a few signs such as ≤ passes for cp1252. With one character to look
    # at, the first encoding that decodes the whole file wins.
    match = charset_normalizer.from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0, steps=1, chunk_size=1
    ).best()
    if match is None:
        raise ValueError("it is not UTF-8, UTF-16 or Western European text. If it is text, give its encoding")
    return match.encoding


def _count(content: bytes, character: str) -> int:
    """Ten times as fast as `bytes.count`, which takes a sixth of the time that parsing does."""
    cells = np.frombuffer(content, np.uint8)
    return sum(int(np.count_nonzero(cells[span] == ord(character))) for span in spans(len(cells), 1))


def _top_lines(text: Iterable[str]) -> list[str]:
    """Fewer lines of a wide table, which are slow to split."""
    lines: list[str] = []
    size = 0
    for line in islice(text, TOP_ROWS):
        lines.append(line if lines else line.removeprefix("\N{BYTE ORDER MARK}"))
        size += len(line)
        if size > _TOP_CHARACTERS and len(lines) > 10:
            break
    return lines


def _separator(lines: list[str]) -> str:
    # Its import takes a tenth of a second, which a study of a DataFrame need not wait for.
    import clevercsv

    # The starts of the last rows show it. A title does not, and a whole wide row takes long.
    rows = [line.rstrip()[:_DIALECT_CHARACTERS] for line in lines if line.strip()][-_DIALECT_ROWS:]
    dialect = clevercsv.Detector().detect("\n".join(rows), delimiters=_SEPARATORS)
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _check_rows(rows: Iterable[list[str]], width: int, at: int, separator: str) -> None:
    """pandas pads a short row, whichever cell it lacks, and lets a stray quote swallow the rows after it."""
    for number, row in enumerate(rows, at + 2):
        cells = len(row) - 1 if separator == " " and row[-1:] == [""] else len(row)
        # A much shorter row is a footnote, and will be left out as one.
        if width / 2 < cells < width and any(row):
            raise ValueError(
                f"row {number} has fewer cells than the {width} names, so its values may be in the wrong "
                "columns. Give each gap its own cell"
            )
        if separator != " " and any(
            "\n" in cell and cell.count(separator) >= max(2, width - 1) for cell in row
        ):
            raise ValueError(f"a quotation mark in row {number} is not closed, and takes in the rows below")


def _encoding_doubts(frame: pd.DataFrame) -> list[str]:
    """Shows names and common labels only, since a rare cell may be a person's name."""
    cells = Counter(frame.loc[:, columns_of_kind(frame, "O")].head(1000).to_numpy().ravel().tolist())
    common = [str(cell) for cell, count in cells.most_common() if count >= SMALLEST_GROUP]
    if shown := [word for word in [*common, *frame.columns] if not word.isascii()]:
        return [
            f"A file is not Unicode, and was read as Western European text: {listing(shown, 4)}. "
            "If that is garbled, give its encoding, such as cp1250."
        ]
    return []


def _read_body(source: Path | bytes, width: int, **options: object) -> pd.DataFrame:
    def read(*, in_pieces: bool) -> pd.DataFrame:
        return pd.read_csv(  # type: ignore[call-overload,no-any-return]
            BytesIO(source) if isinstance(source, bytes) else source,
            compression=None,
            names=range(width),
            index_col=False,
            skipinitialspace=True,
            # In a file of one column, a blank line is a person with a gap.
            skip_blank_lines=width > 1,
            keep_default_na=False,
            na_values=GAP_SPELLINGS,
            low_memory=in_pieces,
            **options,
        )

    with warnings.catch_warnings():
        # pandas only warns when it drops the cells of rows that are longer than the header.
        warnings.simplefilter("error", pd.errors.ParserWarning)
        warnings.simplefilter("error", pd.errors.DtypeWarning)
        try:
            # Reading in pieces uses all cores, but is slow for many columns and can type each differently.
            return read(in_pieces=width < 1000)
        except pd.errors.DtypeWarning:
            return read(in_pieces=False)


def read_delimited(
    content: bytes,
    path: Path | None,
    expected: Expected,
    signature: str | None,
    *,
    encoding: str | None,
    decimal: str | None,
) -> Contents:
    """`path` is a file with just this content, which pandas can read on all cores.

    `signature` names the format that the first bytes suggest, for a file that turns out to be no text.
    """
    if signature and b"\0\0" in content[:1000]:
        raise ValueError(f"it is no table, but seems to be: {signature}")
    check_lines(content)
    codec = encoding or _encoding(content)
    lines = _top_lines(TextIOWrapper(BytesIO(content), codec))
    if "".join(lines[:3]).count("\0") > 1:
        raise ValueError("it is not plain text. If it is UTF-16, give the encoding utf-16-le")
    if _MARKUP.match("".join(lines[:3])):
        raise ValueError("it is HTML, XML or JSON. Open it in a spreadsheet, and save it as CSV or .xlsx")
    separator = _separator(lines)
    top = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    at = header_row(top, expected)
    header = top[at]
    rows = [row for row in top[at + 1 :] if any(cell.strip() for cell in row)]
    line_count = _count(content, "\n") or _count(content, "\r")
    check_shape(line_count - at - 1, len(header))

    def all_rows() -> Iterator[list[str]]:
        text = TextIOWrapper(BytesIO(content), codec, newline="")
        return islice(csv.reader(text, delimiter=separator, skipinitialspace=True), at + 1, None)

    is_longer = rows and all(len(row) == len(header) + 1 for row in rows)
    if is_longer and any(any(row[len(header) :]) for row in all_rows()):
        # R writes no name above its row names.
        header = ["", *header]
    ids = expected.id_positions(header)
    # Whole numbers in the first rows settle nothing, so a file that holds a mark is read on.
    open_marks = b'"' if separator == "," else b".,"
    later = all_rows() if any(mark in content for mark in open_marks) else rows
    decimal = decimal or decimal_mark(later, ids, point_groups=separator == ";")
    body = _read_body(
        path or content,
        len(header),
        encoding=codec,
        skiprows=at + 1,
        sep=separator,
        decimal=decimal or ".",
        dtype=dict.fromkeys(ids, str) or None,
    )
    in_body = _count(content, separator) - "".join(lines[: at + 1]).count(separator)
    if in_body != len(body) * (len(header) - 1) or separator == " " or len(body) < line_count - at - 1:
        _check_rows(all_rows(), len(header), at, separator)
    rewrite_numbers(body, ids, decimal)
    frame = labelled(body, header, at)
    mark = "comma" if decimal == "," else "point"
    form = f"{codec.replace('_', '-')} text, separated by {_SEPARATORS[separator]}, decimal {mark}"
    is_guessed = codec == "cp1252" and not encoding
    return Contents(frame, f"{form}, names in row {at + 1}", _encoding_doubts(frame) if is_guessed else [])
