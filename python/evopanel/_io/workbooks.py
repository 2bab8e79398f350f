"""Excel and OpenDocument workbooks."""

from contextlib import suppress
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, MergedCellsNotSupported, SheetVisibleEnum

from evopanel._io.contents import Contents, Expected
from evopanel._io.header import TOP_ROWS, header_row, labelled
from evopanel._io.limits import check_shape
from evopanel._io.missing import GAP_SPELLINGS
from evopanel._io.numbers import decimal_mark, rewrite_numbers
from evopanel._io.xlsx import check_reach, sheet_xml, uncalculated_columns
from evopanel._utils.arguments import listing, suggestion
from evopanel._utils.frames import columns_of_kind


def _as_text(rows: list[list[Any]]) -> list[list[str]]:
    # A sheet holds every number as a float, and a column named 2019 should not become "2019.0".
    return [[f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]


def _most_names(cells: CalamineSheet, expected: Expected) -> int:
    return max(map(expected.count_in, _as_text(cells.to_python(nrows=TOP_ROWS))))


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
        tables = [name for name in tables if _most_names(sheets[name], expected) >= least]
    if sheet is None and len(tables) == 1:
        return tables[0]
    hint = suggestion(sheet, filled) if sheet else ""
    raise ValueError(f"give sheet, one of {listing(filled)}.{hint}" if filled else "it is empty")


def _load(book: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[Any]]:
    """The sheet, and the corners of its merged cells."""
    with suppress(MergedCellsNotSupported):
        cells = book.get_sheet_by_name(name, load_merged_cells=True)
        return cells, cells.merged_cell_ranges
    return book.get_sheet_by_name(name, load_merged_cells=False), []


def _rows(cells: CalamineSheet, merges: list[Any]) -> list[list[Any]]:
    """A cell that is merged over several rows is the value of each."""
    rows = cells.to_python(skip_empty_area=False)
    for (first, column), (last, _) in merges:
        for row in rows[first + 1 : last + 1] if column < len(rows[0]) else []:
            row[column] = rows[first][column]
    return rows


def _formula_doubts(names: list[str], expected: Expected) -> list[str]:
    cause = (
        f"the formulas in {listing(names)} have no stored values, or only zeros. Open the workbook in a "
        "spreadsheet, and save it again"
    )
    if expected.count_in(names):
        raise ValueError(cause)
    return [f"In a workbook, {cause}."] if names else []


def read_workbook(content: bytes, expected: Expected, sheet: str | None, decimal: str | None) -> Contents:
    sheets = {}
    merges = {}
    formulas = {}
    with CalamineWorkbook.from_filelike(BytesIO(content)) as book:
        shown = [one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible]
        for name in [str(sheet)] if sheet in book.sheet_names else shown:
            xml = sheet_xml(content, name)
            check_reach(xml, name)
            formulas[name] = uncalculated_columns(xml)
            sheets[name], merges[name] = _load(book, name)
    sheet = _chosen_sheet(sheets, sheet, expected)
    check_shape(sheets[sheet].height, sheets[sheet].width)
    rows = _rows(sheets[sheet], merges[sheet])
    top = _as_text(rows[: (sheets[sheet].start or (0, 0))[0] + TOP_ROWS])
    at = header_row(top, expected)
    header = top[at]
    ids = expected.id_positions(top[at])
    body = pd.DataFrame(rows[at + 1 :], columns=range(len(header)), dtype=object)
    body = body.mask(body.isin(GAP_SPELLINGS)).infer_objects()
    texts = columns_of_kind(body, "O")
    text_ids = [place for place, own in enumerate(np.flatnonzero(texts)) if own in ids]
    decimal = decimal or decimal_mark(body.loc[:, texts].to_numpy(), text_ids, point_groups=False)
    rewrite_numbers(body, ids, decimal)
    names = [header[place] for place in formulas[sheet] if place < len(header) and body[place].nunique() < 2]
    doubts = _formula_doubts(names, expected)
    return Contents(labelled(body, header, at), f"sheet {sheet!r}, names in row {at + 1}", doubts)
