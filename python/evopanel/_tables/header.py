"""Finds the row of column names under any title, in a text file or a sheet."""

from collections.abc import Sequence

import pandas as pd

# Unlike pandas' own list this lacks "None", which is an answer on many clinical forms.
GAP_SPELLINGS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", "#NULL!", ".", "?")
TOP_ROWS = 30


def header_row(top: Sequence[Sequence[str]]) -> int:
    """The first row that fills over half as many cells as the fullest does."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in top]
    if not any(filled):
        raise ValueError("it is empty")
    widest = max(map(len, filled))
    at = next(at for at, cells in enumerate(filled) if len(cells) > widest / 2)
    words = " ".join(cell for cell in filled[at] if cell not in GAP_SPELLINGS).split()
    if pd.to_numeric(pd.Series(words), errors="coerce").notna().all():
        raise ValueError("its first row holds only numbers. Add a row of column names")
    return at


def labelled(body: pd.DataFrame, header: Sequence[str], at: int) -> pd.DataFrame:
    """Names the columns, and numbers the rows as a spreadsheet does, for messages."""
    body.columns = [name.strip() or f"Unnamed column {number}" for number, name in enumerate(header, 1)]
    body.index = pd.RangeIndex(at + 2, at + 2 + len(body))
    return body
