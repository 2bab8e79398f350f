"""What is particular to the tables of FreeSurfer's aparcstats2table and asegstats2table."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

_SUBJECT_HEADER = re.compile(r"[lr]h\.\S+\.\w+|Measure:\w+")
_LEFT = re.compile(r"(?P<before>.*[-_.])??(?P<side>Left(?=[-_.])|lh(?=[-_.A-Z]))[-_.]?(?P<after>.+)")
_THICKNESS = re.compile(r"[lr]h[-_.].+[-_.]thickness")
_RIGHT = {"Left": "Right", "lh": "rh"}
_MEAN = "lr_mean_"


def is_subject_header(name: str) -> bool:
    """Above the ids stands what was measured, such as lh.aparc.thickness or Measure:volume."""
    return bool(_SUBJECT_HEADER.fullmatch(name))


def is_thickness(name: str) -> bool:
    """aparcstats2table writes 0 for a parcel that a scan lacks. A lesion's volume can really be 0."""
    return bool(_THICKNESS.fullmatch(name))


def paired_sides(names: Sequence[str]) -> dict[str, tuple[str, str]]:
    """The name of each mean, and its left and right column."""
    known = set(names)
    pairs: dict[str, tuple[str, str]] = {}
    for left in names:
        if found := _LEFT.fullmatch(left):
            start, end = found.span("side")
            right = left[:start] + _RIGHT[found["side"]] + left[end:]
            mean = _MEAN + (found["before"] or "") + found["after"]
            if right in known and mean not in known and mean not in pairs:
                pairs[mean] = left, right
    return pairs


def _mean(left: pd.Series, right: pd.Series) -> pd.Series:
    """A gap on either side is a gap, and stray text is kept so that it will be reported."""
    numbers = [pd.to_numeric(side, errors="coerce").astype(float) for side in (left, right)]
    mean = (numbers[0] + numbers[1]) / 2
    for side, read in zip((left, right), numbers, strict=True):
        if (stray := side.notna() & read.isna()).any():
            mean = mean.astype(object).mask(stray, side)
    return mean


def with_means(frame: pd.DataFrame, pairs: Mapping[str, tuple[str, str]]) -> pd.DataFrame:
    means = {name: _mean(frame[left], frame[right]) for name, (left, right) in pairs.items()}
    return pd.concat([frame, pd.DataFrame(means)], axis=1) if means else frame
