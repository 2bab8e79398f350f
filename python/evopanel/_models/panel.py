"""A panel's final model: everything between a person's values and their risk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, ndtr, ndtri

from evopanel._data.variables import at_most_two_values
from evopanel._preprocessing.design import Design
from evopanel._preprocessing.pipeline import Preparation
from evopanel._stats.logistic import Logistic
from evopanel._utils.arguments import Flags, Floats


def youden_cutoff(scores: Floats, is_case: Flags) -> float:
    """The cut between two scores that makes sensitivity plus specificity largest."""
    levels, level_of = np.unique(scores, return_inverse=True)
    if len(levels) == 1:
        return float(levels[0])
    gains = np.bincount(level_of, np.where(is_case, -1 / is_case.sum(), 1 / (~is_case).sum())).cumsum()
    best = int(gains[:-1].round(12).argmax())
    return float(levels[best : best + 2].mean())


def _sparing_one_sided(preparation: Preparation, features: Floats, is_case: Flags) -> Preparation:
    """Leaves uncorrected each category or yes/no feature with a level that only one class has.

    Its slope is unbounded, and correction would hide that: the fit would use a huge slope to read age
    from the small corrections. Uncorrected, the separation shows and Firth's estimate is used.
    """
    expansion, slopes = preparation.features, preparation.correction.slopes.copy()
    filled = np.where(np.isnan(features), expansion.fill, features)
    discrete = at_most_two_values(filled) | [name in expansion.indicated for name in expansion.schema.names]
    for at in np.flatnonzero(discrete).tolist() if len(slopes) else []:
        if not np.array_equal(np.unique(filled[is_case, at]), np.unique(filled[~is_case, at])):
            slopes[:, expansion.columns_of([at])] = 0.0
    return replace(preparation, correction=replace(preparation.correction, slopes=slopes))


@dataclass(frozen=True)
class PanelModel:
    preparation: Preparation
    coefficients: Floats
    standard_errors: Floats
    firth: bool
    """Whether the classes were separated, so that the coefficients are Firth's."""
    cutoff: float
    """A higher output is called a case."""
    kind: str = "logistic"
    """Or "opls", whose output is the linear score itself, and no probability."""

    @classmethod
    def fit(cls, design: Design, panel: Sequence[int]) -> Self:
        people, is_case = design.people, design.is_case
        features = design.cohort.features.select(panel).take(people.classified).values
        preparation = _sparing_one_sided(design.preparation.select(panel), features, is_case)
        columns = preparation.apply(features, design.cohort.nuisances.values[people.classified])
        columns[:, design.spreads[design.columns_of(panel)] == 0] = 0.0
        fit = Logistic.finite(columns, is_case)
        if people.has_repeats:
            # The sandwich is too small for a feature that few people have, so it may only widen.
            clustered = fit.clustered_errors(columns, is_case, people.subjects[people.classified])
            fit = replace(fit, standard_errors=np.maximum(fit.standard_errors, clustered))
        cutoff = youden_cutoff(_linear(columns, fit.coefficients), is_case)
        return cls(preparation, fit.coefficients, fit.standard_errors, fit.separated, float(expit(cutoff)))

    @property
    def panel(self) -> list[str]:
        return list(self.preparation.features.schema.names)

    def linear(self, features: Floats, nuisances: Floats) -> Floats:
        """For the panel's own features, in order."""
        return _linear(self.preparation.apply(features, nuisances), self.coefficients)

    @property
    def output_name(self) -> str:
        return "probability" if self.kind == "logistic" else "score"

    def output(self, features: Floats, nuisances: Floats) -> Floats:
        linear = self.linear(features, nuisances)
        return expit(linear) if self.kind == "logistic" else linear

    def table(self) -> pd.DataFrame:
        """Wald tests and odds ratios for one unit of each term. They take no account of selection."""
        slopes, errors = self.coefficients, self.standard_errors
        reach = ndtri(0.975) * errors
        with np.errstate(over="ignore"):
            ratios = np.exp([slopes, slopes - reach, slopes + reach])
        columns = {"coefficient": slopes, "standard_error": errors, "p": 2 * ndtr(-np.abs(slopes / errors))}
        columns |= dict(zip(["odds_ratio", "low", "high"], ratios, strict=True))
        columns = columns if self.kind == "logistic" else {"coefficient": slopes}
        return pd.DataFrame(
            columns, pd.Index(["(intercept)", *self.preparation.features.labels()], name="term")
        )

    def odds_ratios(self, features: Floats, nuisances: Floats) -> pd.DataFrame:
        """For a `step` of one SD of each prepared column in these rows, or from a level to another."""
        expansion, table = self.preparation.features, self.table()[1:]
        spreads = self.preparation.apply(features, nuisances).std(axis=0, ddof=1)
        raw = expansion.apply(features)
        steps = np.where(at_most_two_values(raw), np.ptp(raw, axis=0), spreads)
        reaches = ndtri(0.975) * np.outer(table["standard_error"], [0, -1, 1])
        with np.errstate(over="ignore", invalid="ignore"):
            ratios = np.exp((self.coefficients[1:, None] + reaches) * steps[:, None])
        return pd.DataFrame(np.c_[steps, ratios], table.index, ["step", "odds_ratio", "low", "high"])

    def equation(self) -> str:
        """The whole model as text, from the user's own columns to its output."""
        preparation, lines, terms = self.preparation, [], []
        correction, nuisances = preparation.correction, preparation.nuisances.labels()
        offsets = correction.levels - correction.centres @ correction.slopes
        for at, label in enumerate(preparation.features.labels()):
            value = f"[{label}]"
            if nuisances:
                value += (
                    f" - ({_sum(offsets[at], correction.slopes[:, at], [f'[{name}]' for name in nuisances])})"
                )
            low, high = preparation.limits[:, at]
            lines.append(
                f"x{at + 1} = {value}"
                + (f", kept within {low:.8g} to {high:.8g}" if np.isfinite(low) else "")
            )
            terms.append(f"x{at + 1}")
        lines.append(f"t = {_sum(self.coefficients[0], self.coefficients[1:], terms)}")
        return "\n".join(
            [*lines, "probability = 1 / (1 + exp(-t))" if self.kind == "logistic" else "score = t"]
        )


def _linear(columns: Floats, coefficients: Floats) -> Floats:
    # Not a matrix product, whose rounding depends on a row's place and would break ties.
    total = np.full(len(columns), coefficients[0])
    for column, slope in zip(columns.T, coefficients[1:], strict=True):
        total += slope * column
    return total


def _sum(constant: float, slopes: Floats, terms: list[str]) -> str:
    parts = (
        f" {'-' if slope < 0 else '+'} {abs(slope):.8g} * {term}"
        for slope, term in zip(slopes, terms, strict=True)
    )
    return f"{constant:.8g}" + "".join(parts)


Predictor: TypeAlias = Callable[[Floats, Floats], NDArray[Any]]
"""Scores rows from all their features and their nuisances. Higher means case."""
