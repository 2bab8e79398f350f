"""Text tables in any usual encoding, separator and decimal mark."""

import csv
import re
import warnings
from collections.abc import Collection
from itertools import islice
from pathlib import Path

import charset_normalizer
import clevercsv
import pandas as pd

from evopanel._tables.header import GAP_SPELLINGS, TOP_ROWS, header_row, labelled

_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def _grouping(decimal: str) -> str:
    """What may stand between thousands: the other mark, an apostrophe, or a space of any width."""
    return "[" + ",.".replace(decimal, "") + "' \u00a0\u202f]"


def _number_pattern(decimal: str) -> str:
    mark, grouping = re.escape(decimal), _grouping(decimal)
    whole = rf"(?:[1-9]\d{{0,2}}(?:{grouping}\d{{3}})+|\d+)"
    return rf"\s*(?:[<>]=?|[≤≥])?\s*[-+]?{whole}(?:{mark}\d+)?(?:[eE][-+]?\d+)?\s*"


def _decimal_mark(cells: list[str], separator: str) -> str | None:
    """The mark that the first rows prove, or None if they prove neither or both."""
    marked = [cell.strip() for cell in cells[:5000] if "." in cell or "," in cell]
    unclear = [cell for cell in marked if _EITHER_WAY.fullmatch(cell)]
    clear = set(marked).difference(unclear)
    proved = [mark for mark in ".," if any(map(re.compile(_number_pattern(mark)).fullmatch, clear))]
    if len(proved) == 1:
        return proved[0]
    # A point needs no proof, except in a file of semicolons, which comes from where it groups thousands.
    if doubtful := [cell for cell in unclear if "," in cell or separator == ";"]:
        raise ValueError(f"{doubtful[0]!r} could be a decimal or a thousand. Give decimal as '.' or ','")
    return None


def _with_plain_numbers(column: pd.Series, decimal: str) -> pd.Series:
    """Text cells that are numbers, rewritten with a point and no grouping."""
    is_number = column.astype("string").str.fullmatch(_number_pattern(decimal)).fillna(False).astype(bool)
    if not is_number.any():
        return column
    return column.mask(
        is_number,
        column.astype("string").str.replace(_grouping(decimal), "", regex=True).str.replace(decimal, "."),
    )


def read_delimited(
    path: Path, text_columns: Collection[str], encoding: str | None, decimal: str | None
) -> pd.DataFrame:
    found = charset_normalizer.from_bytes(
        path.read_bytes(),
        cp_isolation=[encoding] if encoding else ["utf_8", "utf_16", "cp1252"],
        threshold=1.0,
    ).best()
    if found is None:
        raise ValueError(
            f"it is not {encoding or 'UTF-8, UTF-16 or Western European'} text. Give its encoding"
        )
    encoding = "utf_8_sig" if found.encoding == "utf_8" else found.encoding
    with path.open(encoding=encoding) as text:
        lines = list(islice(text, TOP_ROWS))
    # A few long lines show the separator as well as many do, and sooner.
    dialect = (
        clevercsv.Detector().detect(
            "".join(lines[: max(4, 50_000 // (1 + max(map(len, lines), default=0)))]), delimiters=",;\t|"
        )
        if lines
        else None
    )
    separator = (dialect and dialect.delimiter) or ","
    top = list(csv.reader(lines, delimiter=separator))
    at = header_row(top)
    header, rows = top[at], [row for row in top[at + 1 :] if row]
    if rows and all(len(row) == len(header) + 1 for row in rows) and any(row[-1] for row in rows):
        # R writes no name above its row names.
        header = ["", *header]
    kept = {number for number, name in enumerate(header) if name.strip() in text_columns}
    decimal = decimal or _decimal_mark(
        [cell for row in rows for number, cell in enumerate(row) if number not in kept], separator
    )
    with warnings.catch_warnings():
        # pandas only warns when it drops the cells of rows that are longer than the header.
        warnings.simplefilter("error", pd.errors.ParserWarning)
        body = pd.read_csv(
            path,
            encoding=encoding,
            skiprows=at + 1,
            sep=separator,
            decimal=decimal or ".",
            names=range(len(header)),
            index_col=False,
            # In a file of one column, a blank line is a person with a gap.
            skip_blank_lines=len(header) > 1,
            keep_default_na=False,
            na_values=GAP_SPELLINGS,
            dtype=dict.fromkeys(kept, str) or None,
            low_memory=False,
        )
    for number, dtype in enumerate(body.dtypes if decimal else []):
        if dtype.kind not in "biuf" and number not in kept:
            body[number] = _with_plain_numbers(body[number], str(decimal))
    return labelled(body, header, at)
