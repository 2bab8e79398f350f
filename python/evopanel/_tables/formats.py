"""Excel workbooks, and the files of SPSS, Stata and SAS."""

from pathlib import Path

import pandas as pd
from python_calamine import CalamineWorkbook

from evopanel._arguments import listing, suggestion
from evopanel._tables.header import GAP_SPELLINGS, TOP_ROWS, header_row, labelled

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
STATISTICAL = {
    ".sav": "sav",
    ".zsav": "sav",
    ".por": "por",
    ".dta": "dta",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}


def read_workbook(path: Path, sheet: str | None) -> pd.DataFrame:
    with CalamineWorkbook.from_path(path) as book:
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
    filled = {name: cells for name, cells in sheets.items() if cells.height}
    if sheet not in filled and (sheet is not None or len(filled) != 1):
        hint = suggestion(sheet, filled) if sheet else ""
        raise ValueError(f"give sheet, one of {listing(filled)}.{hint}" if filled else "it is empty")
    rows = filled[sheet or next(iter(filled))].to_python(skip_empty_area=False)
    # A sheet holds every number as a float, and a column named 2019 should not become "2019.0".
    top = [
        [f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows[:TOP_ROWS]
    ]
    at = header_row(top)
    body = pd.DataFrame(rows[at + 1 :], columns=range(len(top[at])), dtype=object)
    return labelled(body.mask(body.isin(GAP_SPELLINGS)).infer_objects(), top[at], at)


def read_statistical(path: Path) -> pd.DataFrame:
    """Declared missing codes become gaps. A column becomes its labels if every value has one."""
    import pyreadstat

    suffix, catalogue = path.suffix.lower(), path.with_suffix(".sas7bcat")
    frame, meta = getattr(pyreadstat, f"read_{STATISTICAL[suffix]}")(str(path))
    labels = meta.variable_value_labels
    if suffix == ".sas7bdat" and catalogue.exists():
        formats = pyreadstat.read_sas7bcat(str(catalogue))[1].value_labels
        labels = {name: formats[own] for name, own in meta.variable_to_label.items() if own in formats}
    for name, of_code in labels.items():
        if frame[name].dropna().isin(list(of_code)).all():
            frame[name] = frame[name].map(of_code).astype("category")
    return pd.DataFrame(frame).set_axis(pd.RangeIndex(1, len(frame) + 1))
