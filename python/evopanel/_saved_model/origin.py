"""What a saved model remembers of its study, so that it can be judged and adapted elsewhere."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from evopanel._data.cohort import Cohort
from evopanel._data.diagnosis import case_rows, row_weights
from evopanel._data.outcome import Outcome
from evopanel._data.people import People
from evopanel._intake.columns.levels import digest_of
from evopanel._intake.intake import Intake
from evopanel._models.logistic import LogisticModel
from evopanel._models.panel import PanelModel
from evopanel._preprocessing.imputation import ConstantFill, RegressionFill
from evopanel._stats.intervals import Estimate
from evopanel._utils.arguments import Flags, Floats
from evopanel._utils.arrays import known_means, known_quantiles

# It only keeps the term of a site with one class finite.
_SITE_RIDGE = 0.1


def with_gaps(fitted: PanelModel, features: Floats, nuisances: Floats) -> Floats:
    """The model's columns, before any gap is filled."""
    unfilled = fitted.preparation.replacing(RegressionFill).replacing(ConstantFill)
    return unfilled.apply(features, nuisances)


def share_of_cases(people: People) -> float:
    known = People.of(people.outcome.as_two_groups())
    return float(np.average(case_rows(known), weights=row_weights(known)))


def _evidence_in_controls(fitted: PanelModel, cohort: Cohort) -> float:
    if not isinstance(fitted, LogisticModel):
        return 0.0
    cohort = cohort.take(cohort.people.modelled)
    people, is_case = cohort.people, case_rows(cohort.people)
    log_odds, sites = fitted.linear(cohort.features.values, cohort.nuisances.values), people.site_indicators()
    with_scores, without = (people.outcome.fit(sites, _SITE_RIDGE, offsets) for offsets in (log_odds, None))
    gap = with_scores.coefficients - without.coefficients
    return float((log_odds + gap[0] + sites @ gap[1:])[~is_case].mean())


def table_digest(features: Floats, nuisances: Floats, outcome: Outcome) -> str:
    """Of the groups' sizes and quartiles. It knows the same table in any order, and no single person.

    Only rows with every nuisance and most of the panel count, since a study and a validation both keep those.
    """
    values = np.c_[features, nuisances]
    is_complete = np.isfinite(nuisances).all(axis=1) & (np.isfinite(features).mean(axis=1) > 0.5)
    members = (rows & is_complete for rows in outcome.groups.values())
    groups = (values[rows] for rows in members if rows.any())
    numbers = [(len(own), *known_quantiles(own, [0.25, 0.5, 0.75]).ravel()) for own in groups]
    return hashlib.sha256(" ".join(f"{one:.5g}" for one in np.ravel(numbers)).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Origin:
    accuracy: Estimate
    """The nested AUC or, for follow-up times, the C-index."""
    prevalence: float
    reference_means: Sequence[float]
    """Of the model's columns, in the reference group."""
    evidence_in_controls: float
    """Their mean log likelihood ratio. Unlike their mean risk, it is alike at any site and prevalence."""
    digest: str
    wrong_slope: float | None = None
    """The nested calibration slope, if it was clearly off."""

    @classmethod
    def of(cls, fitted: PanelModel, cohort: Cohort, accuracy: Estimate, wrong_slope: Estimate | None) -> Self:
        """The cohort's features are the panel."""
        columns = with_gaps(fitted, cohort.features.values, cohort.nuisances.values)
        means = known_means(columns[cohort.people.reference]).tolist()
        return cls(
            accuracy,
            share_of_cases(cohort.people),
            means,
            _evidence_in_controls(fitted, cohort),
            table_digest(cohort.features.values, cohort.nuisances.values, cohort.people.outcome),
            wrong_slope.value if wrong_slope else None,
        )

    @classmethod
    def from_saved(cls, saved: dict[str, Any]) -> Self:
        accuracy = {name: np.nan if value is None else value for name, value in saved["accuracy"].items()}
        fields: dict[str, Any] = saved | {"accuracy": Estimate(**accuracy)}
        return cls(**fields)


@dataclass(frozen=True)
class Sites:
    column: str
    known: Sequence[str]
    """Digests of the sites that the model was made for, since a small one may not be named."""

    @classmethod
    def of(cls, intake: Intake) -> Self | None:
        """Where the features are corrected for the site, one is known only if it had reference rows."""
        people = intake.cohort.people
        if intake.site is None or people.sites is None:
            return None
        rows = people.reference if intake.cohort.corrects_site else people.modelled
        return cls(
            intake.site, sorted(digest_of(intake.site_names[at]) for at in np.unique(people.sites[rows]))
        )

    def are_new(self, labels: pd.Series) -> Flags:
        places, distinct = pd.factorize(labels)
        return np.asarray(
            np.array([*(digest_of(label) not in self.known for label in distinct), True])[places]
        )
