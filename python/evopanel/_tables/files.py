"""Reads CSV files and DataFrames, and joins several on a subject column."""

import os
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from evopanel._arguments import listing, suggestion
from evopanel._tables.frames import is_frame, named_frame

# Unlike pandas' own list this lacks "None", which is an answer on many clinical forms.
GAP_SPELLINGS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>")


def _read_csv(path: Path, text_columns: list[str]) -> pd.DataFrame:
    options: dict[str, Any] = {"encoding": "utf-8-sig", "keep_default_na": False, "index_col": False}
    try:
        with warnings.catch_warnings():
            # pandas only warns when it drops the cells of rows that are longer than the header.
            warnings.simplefilter("error", pd.errors.ParserWarning)
            header = pd.read_csv(path, header=None, nrows=1, dtype=str, **options).iloc[0].tolist()
            as_text = {name: str for name in header if name.strip() in text_columns}
            # In a file of one column, a blank line is a person with a gap.
            frame: pd.DataFrame = pd.read_csv(
                path,
                skip_blank_lines=len(header) > 1,
                na_values=GAP_SPELLINGS,
                dtype=as_text or None,
                low_memory=False,
                **options,
            )
    except (ValueError, pd.errors.ParserWarning) as error:
        raise ValueError(f"{path.name} is not a comma-separated UTF-8 table: {str(error).strip()}") from None
    if any(header[0].count(separator) >= len(header) for separator in ";\t"):
        raise ValueError(f"{path.name} is not separated by commas. Save it as comma-separated UTF-8.")
    frame.columns = [written or given for written, given in zip(header, frame.columns, strict=True)]
    # Messages then give the row number that a spreadsheet shows.
    frame.index = pd.RangeIndex(2, len(frame) + 2)
    return frame


def read_table(data: Any, text_columns: list[str]) -> pd.DataFrame:
    """A DataFrame or the CSV file at a path. In a file, `text_columns` keep their leading zeros."""
    if isinstance(data, str | os.PathLike):
        data = _read_csv(Path(data), text_columns)
    elif not is_frame(data):
        raise ValueError(f"data must be a DataFrame or the path of a CSV file, not {type(data).__name__}.")
    return named_frame(named_frame(data).rename(columns=str.strip))


def key_text(column: pd.Series) -> pd.Series:
    """Ids as text without stray spaces, so that one person is not taken for two."""
    text = column.astype("string").str.strip()
    return (text.str.removesuffix(".0") if column.dtype.kind == "f" else text).replace({"": pd.NA})


def join_tables(frames: list[pd.DataFrame], subject: str | None) -> tuple[pd.DataFrame, int]:
    """The rows whose subject is in every table, and the number of rows that this leaves out."""
    if len(frames) == 1:
        return frames[0], 0
    if subject is None or not frames:
        raise ValueError("Give one table, or several and the subject column to join them on.")
    for number, frame in enumerate(frames, 1):
        if subject not in frame:
            raise ValueError(f"Table {number} has no column {subject!r}.{suggestion(subject, frame.columns)}")
    counts = Counter(name for frame in frames for name in frame.columns if name != subject)
    if shared := [name for name, count in counts.items() if count > 1]:
        raise ValueError(f"More than one table has {listing(shared)}. Keep each column in one table.")
    keys = [key_text(frame[subject]) for frame in frames]
    repeating = [at for at, key in enumerate(keys) if key.dropna().duplicated().any()]
    if len(repeating) > 1:
        raise ValueError(
            f"Tables {listing(at + 1 for at in repeating)} repeat values of {subject!r}, so their rows "
            "cannot be paired. Only one table may have several rows for a person."
        )
    lead = repeating[0] if repeating else 0
    indexed = [
        frame.drop(columns=subject).set_axis(pd.Index(key)) for frame, key in zip(frames, keys, strict=True)
    ]
    others = [frame[frame.index.notna()] for at, frame in enumerate(indexed) if at != lead]
    matched = keys[lead].isin(set.intersection(*(set(frame.index) for frame in others))).to_numpy(bool)
    rows = frames[lead][matched]
    joined = pd.concat(
        [rows, *(frame.loc[keys[lead][matched]].set_axis(rows.index) for frame in others)], axis=1
    )
    elsewhere = {key for frame in others for key in frame.index} - set(keys[lead].dropna())
    return joined, int((~matched).sum()) + len(elsewhere)
