"""Excel workbooks, Parquet, and the files of SPSS, Stata and SAS."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook

from evopanel._io.header import GAP_SPELLINGS, TOP_ROWS, Expected, header_row, labelled
from evopanel._io.limits import check_shape
from evopanel._io.numbers import decimal_mark, rewrite_numbers
from evopanel._utils.arguments import listing, suggestion
from evopanel._utils.frames import columns_of_kind, key_text, name_key

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
STATISTICAL = {
    ".sav": "sav",
    ".zsav": "sav",
    ".por": "por",
    ".dta": "dta",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}
# "No cognitive decline", "Refuses food" and "Missing teeth" are answers.
_NO_ANSWER = re.compile(
    r"unknown|n.t (know|done|applicable|assessed|available|answered|asked)|no answer|^n/?a$|refused"
    r"|^(verbal )?refusal|^((patient|participant|subject) )?declined|missing(?! (?!value|data|due|by|at)\w)",
    re.IGNORECASE,
)


def _top(cells: CalamineSheet) -> list[list[str]]:
    # A sheet holds every number as a float, and a column named 2019 should not become "2019.0".
    rows = cells.to_python(skip_empty_area=False, nrows=TOP_ROWS)
    return [[f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]


def _chosen_sheet(sheets: dict[str, CalamineSheet], sheet: str | None, expected: Expected) -> str:
    """Without `sheet`, the only one that is a table with any of the expected columns."""
    filled = [name for name, cells in sheets.items() if cells.height]
    if sheet in filled:
        return sheet
    # In a join, `sheet` is meant for the workbooks that need it.
    if len(filled) == 1 and (sheet is None or expected.is_joined):
        return filled[0]
    tables = [name for name in filled if sheets[name].height > 1 and sheets[name].width > 1]
    if expected.columns:
        # A codebook names the columns too, but one to a row.
        least = min(2, len(expected.columns))
        tables = [name for name in tables if max(map(expected.count_in, _top(sheets[name]))) >= least]
    if sheet is None and len(tables) == 1:
        return tables[0]
    hint = suggestion(sheet, filled) if sheet else ""
    raise ValueError(f"give sheet, one of {listing(filled)}.{hint}" if filled else "it is empty")


def read_workbook(
    path: Path, expected: Expected, sheet: str | None, decimal: str | None
) -> tuple[pd.DataFrame, str]:
    """The table, and how it was read."""
    with CalamineWorkbook.from_path(path) as book:
        names = [sheet] if sheet in book.sheet_names else book.sheet_names
        sheets = {str(name): book.get_sheet_by_name(str(name), load_merged_cells=False) for name in names}
    sheet = _chosen_sheet(sheets, sheet, expected)
    check_shape(sheets[sheet].height, sheets[sheet].width)
    top = _top(sheets[sheet])
    at = header_row(top, expected)
    rows, ids = sheets[sheet].to_python(skip_empty_area=False)[at + 1 :], expected.id_positions(top[at])
    body = pd.DataFrame(rows, columns=range(len(top[at])), dtype=object)
    body = body.mask(body.isin(GAP_SPELLINGS)).infer_objects()
    texts = columns_of_kind(body, "O")
    text_ids = [place for place, own in enumerate(np.flatnonzero(texts)) if own in ids]
    rewrite_numbers(
        body, ids, decimal or decimal_mark(body.loc[:, texts].to_numpy(), text_ids, point_groups=False)
    )
    return labelled(body, top[at], at), f"sheet {sheet!r}, names in row {at + 1}"


def read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow.parquet import read_metadata

    shape = read_metadata(path)
    check_shape(shape.num_rows, shape.num_columns)
    frame = pd.read_parquet(path)
    return frame.reset_index(drop=not any(frame.index.names))


def _is_labelled(column: pd.Series, codes: list[Any]) -> bool:
    """Labels on the ends of a scale leave it a number. One rare code without a label is only a slip."""
    counts = column.value_counts()
    known = counts.index.isin(codes)
    return bool((~known).sum() < min(2, known.sum()) and counts[known].sum() >= 0.95 * counts.sum())


def read_statistical(path: Path, expected: Expected, encoding: str | None) -> tuple[pd.DataFrame, str]:
    """The table, and how it was read. Declared missing codes become gaps, and codes their labels.

    Among measurements, a value with a label such as "Refused" is a gap too.
    """
    import pyreadstat

    suffix, catalogue = path.suffix.lower(), path.with_suffix(".sas7bcat")
    read = getattr(pyreadstat, f"read_{STATISTICAL[suffix]}")
    options = {"encoding": encoding} if encoding else {}
    shape = read(str(path), metadataonly=True, **options)[1]
    check_shape(shape.number_rows or 0, shape.number_columns)
    frame, meta = read(str(path), **options)
    labels = meta.variable_value_labels
    if suffix == ".sas7bdat" and catalogue.exists():
        formats = pyreadstat.read_sas7bcat(str(catalogue))[1].value_labels
        labels = {name: formats[own] for name, own in meta.variable_to_label.items() if own in formats}
    settled, blanked = {name_key(name): own for name, own in expected.is_category.items()}, []
    for name, of_code in labels.items():
        column = frame[name]
        if settled.get(name_key(name), _is_labelled(column, list(of_code))):
            frame[name] = column.map(of_code).astype(object).fillna(key_text(column)).astype("category")
        else:
            codes = [code for code, label in of_code.items() if _NO_ANSWER.search(str(label))]
            frame[name] = column.mask(column.isin(codes))
            blanked += [of_code[code] for code in codes if (column == code).any()]
    form = "with its labels and missing codes"
    form += f", and {listing(dict.fromkeys(blanked), 5)} as gaps" if blanked else ""
    return pd.DataFrame(frame).set_axis(pd.RangeIndex(1, len(frame) + 1)), form
