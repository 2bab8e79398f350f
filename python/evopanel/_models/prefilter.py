"""The filter that Koikkalainen et al. (2012) apply before selection."""

from dataclasses import dataclass

import numpy as np

from evopanel._data.cohort import Cohort
from evopanel._data.outcome import EVENT, NO_EVENT
from evopanel._stats.tests import group_p_values
from evopanel._utils.arguments import Flags, Floats, number


@dataclass(frozen=True)
class Prefilter:
    p_threshold: float
    max_missing: float

    def __post_init__(self) -> None:
        number("p_threshold", self.p_threshold, 0, 1)
        number("max_missing", self.max_missing, 0, 1)

    def apply(self, cohort: Cohort) -> tuple[Flags, Floats]:
        """The features that pass, and their p-values; 1 where there is no test. Each person counts once."""
        cohort = cohort.take(cohort.people.one_row_each())
        features, groups = cohort.features, cohort.people.strata
        p = np.nan_to_num(
            group_p_values(
                features.values, features.schema.is_categorical, groups == EVENT, groups == NO_EVENT
            ),
            nan=1.0,
        )
        gaps = np.isnan(features.values[cohort.people.modelled]).mean(axis=0)
        return (p <= self.p_threshold) & (gaps <= self.max_missing), p
