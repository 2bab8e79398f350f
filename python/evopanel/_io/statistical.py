"""The files of SPSS, Stata and SAS, with what they declare: labels, missing codes, dates and times."""

import re
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evopanel._io.contents import Contents, Expected
from evopanel._io.limits import check_shape
from evopanel._utils.arguments import listing
from evopanel._utils.frames import key_text, name_key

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
    r"unknown|n.t (know|done|applicable|assessed|tested|available|answered|asked)|no answer|^n/?a$|refused"
    r"|^(verbal )?refusal|^((patient|participant|subject) )?declined|missing(?! (?!value|data|due|by|at)\w)",
    re.IGNORECASE,
)
_DAY = 86_400
_YEAR = 365.2425 * _DAY
# How a display format begins, the seconds in the stored unit, and the origin. A duration has no origin.
_SPSS_TIMES = [("[AEJS]?DATE|QYR|MOYR|WKYR|YMDHMS", 1, "1582-10-14"), ("[DM]?TIME", 1, None)]
_STATA_UNITS = {"c": 1e-3, "d": _DAY, "w": _YEAR / 52, "m": _YEAR / 12, "q": _YEAR / 4, "h": _YEAR / 2}
_STATA_TIMES = [
    *((f"%-?t{unit}", seconds, "1960") for unit, seconds in _STATA_UNITS.items()),
    ("%-?d", _DAY, "1960"),
    ("%-?ty", _YEAR, "0000"),
]
_SAS_TIMES = [
    ("DATETIME|DATEAMPM|DT|MDYAMPM|NLDATM|.*8601D[TNZX]", 1, "1960"),
    ("TIME|TOD|HHMM|MMSS|HOUR|NLTIM|.*8601[TL]", 1, None),
    ("DATE|DDMM|MMDD|MMYY|MON|YY|YEAR|QTR|WEEK|WORDDAT|JUL|NLDATE|EURDF|.*8601DA", _DAY, "1960"),
]
_TIMES: dict[str, list[Any]] = {"sav": _SPSS_TIMES, "por": _SPSS_TIMES, "dta": _STATA_TIMES}


def _as_time(column: pd.Series, display: str, program: str) -> pd.Series:
    for start, seconds, origin in _TIMES.get(program, _SAS_TIMES):
        if re.match(start, display, re.IGNORECASE):
            values = column.to_numpy(float) * seconds
            if origin is None:
                return pd.Series(pd.to_timedelta(values, "s"), column.index)
            return pd.Series(np.datetime64(origin, "s") + values.astype("timedelta64[s]"), column.index)
    return column


def _is_labelled(column: pd.Series, codes: list[Any]) -> bool:
    """Labels on the ends of a scale leave it a number. One rare code without a label is only a slip."""
    counts = column.value_counts()
    known = counts.index.isin(codes)
    return bool((~known).sum() < min(2, int(known.sum())) and counts[known].sum() >= 0.95 * counts.sum())


def _with_labels(column: pd.Series, label_of: dict[Any, str]) -> pd.Series:
    """The levels keep the order of their codes."""
    labels = column.map(label_of).astype(object).fillna(key_text(column))
    order = labels[column.sort_values().index].dropna().unique()
    return labels.astype(pd.CategoricalDtype(pd.Index(order, dtype=object), ordered=True))


def read_statistical(
    path: Path, content: bytes, suffix: str, expected: Expected, encoding: str | None
) -> Contents:
    """Missing codes become gaps, and then codes become their labels.

    Among measurements, a value with a label such as "Refused" is a gap too.
    """
    import pyreadstat

    program = STATISTICAL[suffix]
    catalogue = path.with_suffix(".sas7bcat")
    read = getattr(pyreadstat, f"read_{program}")
    # A portable file has its own table of characters.
    options = {"encoding": encoding} if encoding and program != "por" else {}
    shape = read(BytesIO(content), metadataonly=True, **options)[1]
    check_shape(shape.number_rows or 0, shape.number_columns)
    # The library converts only the display formats that it knows in full.
    frame, meta = read(BytesIO(content), disable_datetime_conversion=True, **options)
    labels = meta.variable_value_labels
    if program == "sas7bdat" and catalogue.exists():
        formats = pyreadstat.read_sas7bcat(str(catalogue))[1].value_labels
        labels = {name: formats[own] for name, own in meta.variable_to_label.items() if own in formats}
    for name, display in meta.original_variable_types.items():
        if display and name not in labels and frame[name].dtype.kind in "iuf":
            frame[name] = _as_time(frame[name], display, program)
    settled = {name_key(name): own for name, own in expected.is_category.items()}
    blanked: list[str] = []
    labelled_codes = {}
    for name, label_of in labels.items():
        column = frame[name].mask(frame[name].isin(expected.missing.numbers_for(name)))
        if settled.get(name_key(name), _is_labelled(column, list(label_of))):
            frame[name] = _with_labels(column, label_of)
        else:
            codes = [code for code, label in label_of.items() if _NO_ANSWER.search(str(label))]
            frame[name] = frame[name].mask(column.isin(codes))
            blanked += [label_of[code] for code in codes if (column == code).any()]
            labelled_codes[name_key(name)] = label_of
    form = "with its labels and missing codes"
    if blanked:
        form += f", and {listing(dict.fromkeys(blanked), 5)} as gaps"
    titles = {name_key(name): label.strip() for name, label in meta.column_names_to_labels.items() if label}
    frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
    return Contents(frame, form, labelled_codes=labelled_codes, column_labels=titles)
