"""Columns that would make a study look better than it is: ids, repeated people, and giveaways."""

import re

import numpy as np
import pandas as pd

from evopanel import _core
from evopanel._arguments import Flags
from evopanel._cohort.cohort import Cohort
from evopanel._cohort.people import CASE, CONTROL

_PERSON = r"(subject|subj|sub|patient|pat|pt|participant|person|sample|record|case|study|row|serial)"
_ID_NAME = re.compile(
    rf"(.* )?(id|ids|identifier|rid|ptid|mrn|eid|pid|uid)|id .*|{_PERSON} ?(id|no|nr|num|number|code|name)"
    r"|subject|subj|patient|participant|person|sample|record|name|row|rownames|index|unnamed \d+"
)
_SHARED_NAME = re.compile(r"site|cent(er|re)|hospital|clinic|scanner|visit|event|batch|plate|cohort|rater")


def _words(name: str) -> str:
    return " ".join(re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _named_like_id(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(_words(name)))


def countable(frame: pd.DataFrame) -> list[str]:
    """The columns of text or whole numbers, which alone can be ids."""
    floats = frame.select_dtypes(np.floating)
    first = floats.head(20).to_numpy(float, na_value=0.0)
    fractional = set(floats.columns[(first != np.round(first)).any(axis=0)])
    return [name for name in frame.columns.tolist() if name not in fractional]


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
    if not 10 <= len(sizes) < len(codes) or _SHARED_NAME.search(_words(name)):
        return False
    if _named_like_id(name):
        return True
    # Under any other name it must be that each value has one diagnosis, and not by chance.
    cases = np.bincount(codes, weights=is_case)
    chance = max(is_case.mean(), 1 - is_case.mean()) ** (len(codes) - len(sizes))
    if len(codes) < 1.5 * len(sizes) or chance > 1e-6 or ((cases > 0) & (cases < sizes)).any():
        return False
    if column.dtype.kind not in "iuf" or (np.diff(codes) >= 0).all():
        return True
    # An excellent test also has one diagnosis for each value, but in order.
    return abs(_core.auc(column.dropna().to_numpy(float), is_case) - 0.5) < 0.4


def giveaways(cohort: Cohort) -> dict[str, str]:
    """The features that seem to be made from the outcome, each with the evidence."""
    values, groups = cohort.features.values, cohort.people.groups
    known = [np.isfinite(values[groups == group]) for group in (CASE, CONTROL)]
    shares = np.array([rows.mean(axis=0) for rows in known])
    well_known = np.all([rows.sum(axis=0) >= 10 for rows in known], axis=0)
    found = {
        at: "tells every case from every control" for at in cohort.separating_features() if well_known[at]
    }
    for at in np.flatnonzero((shares.min(axis=0) == 0) & (shares.max(axis=0) >= 0.5)).tolist():
        found[at] = "is recorded in only one of the two groups"
    return {cohort.features.names[at]: reason for at, reason in found.items()}
