"""A table as a reader wants it: plain headers, few digits, and each interval beside its value."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

MOST_ROWS = 60
# These are in a feature's own units, or far from 1, so they take significant digits and not decimals.
_ANY_SCALE = {"odds_ratio", "hazard_ratio", "coefficient", "standard_error", "step", "feature_penalty", "rho"}
_PERCENTAGES = {"searches", "outer_folds", "frequency", "fallback", "share_of_splits"}
_TERMS = {
    "auc": "AUC",
    "sd": "SD",
    "ppv": "PPV",
    "npv": "NPV",
    "vip": "VIP",
    "r2x": "R²X",
    "r2y": "R²Y",
    "q2": "Q²",
    "carlo": "Carlo",
}
_HEADERS = {
    "p": "p",
    "c_index": "C-index",
    "c_index_difference": "Difference in C-index",
    "c_index_gain": "Gain in C-index",
    "c_index_p": "p",
    "brier_difference": "Difference in Brier score",
    "net_benefit_difference": "Difference in net benefit",
    "net_benefit_threshold": "At a threshold of",
    "observed": "Share of cases",
    "predicted": "Mean risk",
    "lower_cutoff": "Rule out up to a risk of",
    "upper_cutoff": "Rule in above a risk of",
    "ruled_out": "Share ruled out",
    "grey_zone": "Share in the grey zone",
    "ruled_in": "Share ruled in",
    "negative_likelihood_ratio": "Likelihood ratio of ruling out",
    "positive_likelihood_ratio": "Likelihood ratio of ruling in",
    "chi_square": "Chi-square",
    "df": "Degrees of freedom",
    "paper_p": "The paper's p",
    "q2_top_only": "Q², top only",
    "n_orthogonal": "Orthogonal components",
    "p_type_2": "p for type 2",
    "p_type_3": "p for type 3",
    "stand_in": "Stand-in",
    "fallback": "Fell back to all rows",
    "firth": "Firth's estimate",
    "raw": "Uncorrected",
    "missing": "Missing values",
    "case": "Cases",
    "control": "Controls",
    "sparse": "Rests on few people",
    "brier": "Brier score",
    "brier_of_prevalence": "Brier score of the prevalence alone",
}


@dataclass(frozen=True)
class Column:
    header: str
    cells: list[str]
    numeric: bool


def readable(name: str) -> str:
    """One of evopanel's own names, as a header."""
    if name not in _HEADERS and (pair := re.fullmatch(r"p_(\w+)_(\w+)", name)):
        return f"p, {pair[1]} against {pair[2]}"
    text = " ".join(_TERMS.get(word, word) for word in name.split("_"))
    return _HEADERS.get(name, text[:1].upper() + text[1:])


def p_text(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def decimals_for(spread: float) -> int:
    """Enough to show a hundredth of the spread, whatever the units."""
    return int(np.clip(2 - np.floor(np.log10(spread)), 0, 12)) if spread > 0 else 2


def mean_and_sd(mean: float, sd: float, spread: float) -> str:
    decimals = decimals_for(spread)
    return f"{mean:.{decimals}f} ± {sd:.{decimals}f}"


def _numbers(name: str, values: Sequence[float]) -> list[str]:
    """A value and any bounds, with the digits that it takes to tell them apart."""
    if name == "p" or name.startswith("p_") or name.endswith("_p"):
        return [p_text(value) for value in values]
    if name not in _ANY_SCALE:
        form = ".0%" if name in _PERCENTAGES else ",.0f" if name in ("rows", "people") else "z.3f"
        return [format(value, ".1f" if name == "mean_size" else form) for value in values]
    width = values[-1] - values[1] if len(values) > 1 else 0.0
    digits = int(np.clip(2 + np.ceil(np.log10(values[0] / width)), 3, 8)) if 0 < width < values[0] else 3
    return [f"{value:.0f}" if 100 <= abs(value) < 1e6 else f"{value:#.{digits}g}" for value in values]


def _cell(name: str, value: Any, *beside: float) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(value) or "none"
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return f"{value:,}" if isinstance(value, int) else str(value)
    if len(beside) == 1:
        return mean_and_sd(value, beside[0], beside[0])
    first, *bounds = _numbers(name, [value, *beside])
    return f"{first} ({bounds[0]} to {bounds[1]})" if bounds and not np.isnan(beside[0]) else first


def columns(table: pd.DataFrame) -> list[Column]:
    """The first rows as text. Bounds, and the SD of a mean, join the column before them."""
    flat = table.head(MOST_ROWS).reset_index(drop=not any(table.index.names))
    groups: list[list[str]] = []
    for name in flat.columns:
        if name.endswith(("low", "high")) or (name.endswith("_sd") and groups[-1][0].endswith("_mean")):
            groups[-1].append(name)
        else:
            groups.append([name])
    found = [
        Column(
            readable(names[0]) + ["", " ± SD", " (95% interval)"][len(names) - 1],
            [_cell(names[0], *row) for row in zip(*(flat[name].tolist() for name in names), strict=True)],
            flat[names[0]].dtype.kind in "iuf",
        )
        for names in groups
    ]
    return [column for column in found if any(column.cells)]
