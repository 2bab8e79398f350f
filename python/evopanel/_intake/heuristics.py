"""Columns that would make a study look better than it is: ids, repeated people, and giveaways."""

import re

import numpy as np
import pandas as pd

from evopanel import _core
from evopanel._data.cohort import Cohort
from evopanel._data.people import CASE, CONTROL
from evopanel._data.variables import plain_numbers
from evopanel._utils.arguments import Flags, Floats
from evopanel._utils.frames import columns_of_kind

_PERSON = r"(subject|subj|sub|patient|pat|pt|participant|person|sample|record|case|study|row|serial)"
_ID_NAME = re.compile(
    rf"(.* )?(id|ids|identifier|rid|ptid|mrn|eid|pid|uid)|id .*|{_PERSON} ?(id|no|nr|num|number|code|name)"
    r"|(.* )?(hospital|nhs|mr|lab|chart|screening|specimen|accession|record|fall|patienten|probanden)"
    r" ?(no|nr|num|number|nummer)|accession|barcode|specimen"
    r"|subject|subj|patient|participant|person|sample|record|name|row|rownames|index|unnamed (0|column 1)"
)
# Such as NACCID and projid, but not amyloid, uric acid or carotid.
_FUSED_ID_NAME = re.compile(
    r"[a-z]{2,}(?<!o)(?<!ac)(?<!lip)(?<!flu)(?<!cov)(?<!val)(?<!ot)(?<!pt)(?<!rb)(?<!ap)id"
)
_REDCAP_STATUSES = ((0, 1, 2), ("Incomplete", "Unverified", "Complete"))
_DATE_NAME = re.compile(r"(^| )(\w*date|\w*datum|dob)( |$)")
_SLIPS = 1 / 400
_SHARED_NAME = re.compile(r"site|cent(er|re)|hospital|clinic|scanner|visit|event|batch|plate|cohort|rater")


def words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower().replace("#", " no ")
    return " ".join(re.findall(r"[a-z]+|\d+", spaced))


def _named_like_id(name: str) -> bool:
    return any(pattern.fullmatch(words(name)) for pattern in (_ID_NAME, _FUSED_ID_NAME))


def named_like_person(name: str) -> bool:
    return _named_like_id(name) and not _SHARED_NAME.search(words(name))


def with_numbers(frame: pd.DataFrame) -> pd.DataFrame:
    """One dash or a footnote makes a column text, and must not change what it is taken for."""
    found = {}
    for name in frame.columns[columns_of_kind(frame, "O")]:
        column = frame[name]
        # A sample spares a long column of ids the parsing.
        is_words = len(column) > 2000 and plain_numbers(column.iloc[:: len(column) // 500])[1].mean() > 0.5
        if not (is_words or isinstance(column.dtype, pd.CategoricalDtype)):
            numbers, stray = plain_numbers(column)
            if 10 * stray.sum() < np.isfinite(numbers).sum():
                found[name] = numbers
    if not found:
        return frame
    parts = [frame.drop(columns=list(found)), pd.DataFrame(found, frame.index)]
    return pd.concat(parts, axis=1)[frame.columns]


def countable(frame: pd.DataFrame) -> list[str]:
    """The columns of text or whole numbers, which alone can be ids."""
    fractional = columns_of_kind(frame, "f")
    first = frame.head(20).loc[:, fractional].to_numpy(float, na_value=0.0)
    fractional[fractional] = (first != np.round(first)).any(axis=0)
    return frame.columns[~fractional].tolist()


def is_date_number(column: pd.Series) -> bool:
    """Such as 20210115, or the serial number into which a spreadsheet turns a date."""
    if _DATE_NAME.search(words(str(column.name))):
        return bool((plain_numbers(column)[0] > 10_000).any())
    known = column.dropna()
    if column.dtype.kind not in "iuf" or known.empty or not 19e6 < known.min() <= known.max() < 21e6:
        return False
    return bool(pd.to_datetime(known.astype(int).astype(str), format="%Y%m%d", errors="coerce").notna().all())


def is_form_status(column: pd.Series) -> bool:
    """REDCap's record of which forms were filled in, which often follows the diagnosis."""
    held = set(column.dropna()) if str(column.name).endswith("_complete") else set()
    return any(codes[-1] in held <= set(codes) for codes in _REDCAP_STATUSES)


def is_id(column: pd.Series, groups: Flags) -> bool:
    """Whether a column names or numbers the rows. `groups` marks the cases."""
    known = column.dropna()
    if _named_like_id(str(column.name)) and known.nunique() >= 10:
        return True
    if column.dtype.kind not in "iuf" or len(known) < 10 or not known.is_unique or (known % 1 != 0).any():
        return False
    in_order = (column[rows].dropna().is_monotonic_increasing for rows in (groups, ~groups))
    return bool(known.max() - known.min() < 1.2 * len(known) or all(in_order))


def repeats_people(column: pd.Series, is_case: Flags) -> bool:
    """Whether a column looks like a person's id that occurs in several rows."""
    codes = pd.factorize(column)[0]
    codes, is_case = codes[codes >= 0], is_case[codes >= 0]
    sizes, name = np.bincount(codes), str(column.name)
    if not 10 <= len(sizes) < len(codes):
        return False
    if named_like_person(name):
        return True
    # Under any other name, rows that share a value must share their diagnosis far more than by chance.
    cases, repeats = np.bincount(codes, weights=is_case), len(codes) - len(sizes)
    if 2 * repeats < len(sizes) or repeats * is_case.var() < 4:
        return False
    agreement = 1 - (cases * (sizes - cases) / sizes).sum() / repeats / is_case.var()
    if agreement < 0.6:
        return False
    if column.dtype.kind not in "iuf" or (agreement > 0.9 and (np.diff(codes) >= 0).all()):
        return True
    # A good test also has much the same diagnosis at each value, but in order.
    return abs(_core.auc(column.dropna().to_numpy(float), is_case) - 0.5) < 0.3


def _separates(cases: Floats, controls: Floats) -> bool:
    """But for about one row in 400, since a giveaway may have a typing slip."""
    lows = [np.quantile(group, _SLIPS, method="higher") for group in (cases, controls)]
    highs = [np.quantile(group, 1 - _SLIPS, method="lower") for group in (cases, controls)]
    return bool(lows[0] > highs[1] or lows[1] > highs[0])


def giveaways(cohort: Cohort) -> dict[str, str]:
    """The features that seem to be made from the outcome, each with the evidence."""
    values, members = cohort.features.values, [cohort.people.groups == group for group in (CASE, CONTROL)]
    filled = np.isfinite(values)
    known = np.array([np.count_nonzero(filled & rows[:, None], axis=0) for rows in members])
    shares, found = known / np.sum(members, axis=1, keepdims=True), {}
    for at in cohort.far_apart():
        groups = [values[rows & filled[:, at], at] for rows in members]
        if known[:, at].min() >= 10 and known[:, at].max() * _SLIPS >= 1 and _separates(*groups):
            found[at] = "tells almost every case from every control"
    for at in cohort.separating_features():
        if known[:, at].min() >= 10:
            found[at] = "tells every case from every control"
    for at in np.flatnonzero((shares.min(axis=0) == 0) & (shares.max(axis=0) >= 0.5)).tolist():
        found[at] = "is recorded in only one of the two groups"
    return {cohort.features.names[at]: reason for at, reason in found.items()}
