"""Columns that would make a study look better than it is: ids, repeated people, and giveaways."""

import re

import numpy as np
import pandas as pd

from evopanel import _core
from evopanel._arguments import Flags, Floats
from evopanel._cohort.cohort import Cohort
from evopanel._cohort.people import CASE, CONTROL

_PERSON = r"(subject|subj|sub|patient|pat|pt|participant|person|sample|record|case|study|row|serial)"
_ID_NAME = re.compile(
    rf"(.* )?(id|ids|identifier|rid|ptid|mrn|eid|pid|uid)|id .*|{_PERSON} ?(id|no|nr|num|number|code|name)"
    r"|subject|subj|patient|participant|person|sample|record|name|row|rownames|index|unnamed (0|column 1)"
)
# Such as NACCID and projid, but not amyloid, uric acid or carotid.
_FUSED_ID_NAME = re.compile(
    r"[a-z]{2,}(?<!o)(?<!ac)(?<!lip)(?<!flu)(?<!cov)(?<!val)(?<!ot)(?<!pt)(?<!rb)(?<!ap)id"
)
_SLIPS = 1 / 400
_SHARED_NAME = re.compile(r"site|cent(er|re)|hospital|clinic|scanner|visit|event|batch|plate|cohort|rater")


def _words(name: str) -> str:
    return " ".join(re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _named_like_id(name: str) -> bool:
    words = _words(name)
    return bool(_ID_NAME.fullmatch(words) or _FUSED_ID_NAME.fullmatch(words))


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
    if not 10 <= len(sizes) < len(codes):
        return False
    if _named_like_id(name) and not _SHARED_NAME.search(_words(name)):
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


def _nearly_separating(cases: Floats, controls: Floats) -> list[int]:
    """The columns that separate the groups but for about one row in 400: a giveaway with a typing slip."""
    if max(len(cases), len(controls)) * _SLIPS < 1:
        return []
    first, second = pd.DataFrame(cases), pd.DataFrame(controls)
    apart = first.columns[(first.mean() - second.mean()).abs() > (first.std() + second.std()) / 2]
    lows = [group[apart].quantile(_SLIPS, interpolation="higher") for group in (first, second)]
    highs = [group[apart].quantile(1 - _SLIPS, interpolation="lower") for group in (first, second)]
    return [int(at) for at in apart[(lows[0] > highs[1]) | (lows[1] > highs[0])]]


def giveaways(cohort: Cohort) -> dict[str, str]:
    """The features that seem to be made from the outcome, each with the evidence."""
    values, groups = cohort.features.values, cohort.people.groups
    cases, controls = (values[groups == group] for group in (CASE, CONTROL))
    known = np.array([np.isfinite(rows).sum(axis=0) for rows in (cases, controls)])
    shares = known / [[len(cases)], [len(controls)]]
    found = dict.fromkeys(_nearly_separating(cases, controls), "tells almost every case from every control")
    found |= dict.fromkeys(cohort.separating_features(), "tells every case from every control")
    found = {at: reason for at, reason in found.items() if known[:, at].min() >= 10}
    for at in np.flatnonzero((shares.min(axis=0) == 0) & (shares.max(axis=0) >= 0.5)).tolist():
        found[at] = "is recorded in only one of the two groups"
    return {cohort.features.names[at]: reason for at, reason in found.items()}
