"""The unshrunk logistic model of Johnson et al. (2014), with its Wald tests. Format 1 files hold one too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr

from evopanel._data.diagnosis import case_rows
from evopanel._data.variables import at_most_two_values
from evopanel._models.logistic import LogisticModel
from evopanel._preprocessing.correction import Correction
from evopanel._preprocessing.design import Design
from evopanel._preprocessing.pipeline import Preparation
from evopanel._preprocessing.prepared_panel import training_values
from evopanel._stats.intervals import Z_95
from evopanel._stats.logistic import Logistic
from evopanel._utils.arguments import Flags, Floats


def _sparing_one_sided(
    preparation: Preparation, features: Floats, nuisances: Floats, is_case: Flags
) -> Preparation:
    """Leaves uncorrected each category or yes/no feature with a level that only one class has.

    Its slope is unbounded, and correction would hide that: the fit would use a huge slope to read age
    from the small corrections. Uncorrected, the separation shows and Firth's estimate is used.
    """
    encoding = preparation.features
    filled = preparation.steps[0].apply(encoding.apply(features), nuisances)
    spared = np.zeros(filled.shape[1], bool)
    for at in range(features.shape[1]):
        own = encoding.columns_of([at])
        if at_most_two_values(filled[:, own]).all():
            of_cases, of_controls = (np.unique(filled[rows][:, own], axis=0) for rows in (is_case, ~is_case))
            spared[own] = not np.array_equal(of_cases, of_controls)
    return preparation.replacing(Correction, preparation.correction.sparing(spared))


@dataclass(frozen=True, kw_only=True)
class WaldModel(LogisticModel):
    kind = "wald"

    standard_errors: Floats
    """Of the intercept, and then of the slopes. They take no account of selection."""
    firth: bool
    """Whether the classes were separated, so that the coefficients are Firth's."""

    @classmethod
    def by_maximum_likelihood(cls, design: Design, panel: Sequence[int]) -> Self:
        people = design.people
        is_case = case_rows(design)
        features, nuisances = training_values(design, panel)
        preparation = _sparing_one_sided(design.preparation.select(panel), features, nuisances, is_case)
        columns = preparation.apply(features, nuisances) * (design.spreads[design.columns_of(panel)] > 0)
        fit = Logistic.finite(columns, is_case)
        errors = fit.standard_errors
        if people.has_repeats:
            # The sandwich is too small for a feature that few people have, so it may only widen.
            clustered = fit.clustered_errors(columns, is_case, people.subjects[people.modelled])
            errors = np.maximum(errors, clustered)
        model = cls(
            preparation=preparation,
            intercept=float(fit.coefficients[0]),
            slopes=fit.coefficients[1:],
            nuisance_slopes=np.zeros(0),
            cutoff=np.nan,
            standard_errors=errors,
            firth=fit.separated,
        )
        return model.with_cutoffs(design, panel)

    def table(self) -> pd.DataFrame:
        table = super().table()
        coefficients = table["coefficient"].to_numpy()
        errors = self.standard_errors
        with np.errstate(over="ignore"):
            columns = {
                "coefficient": coefficients,
                "standard_error": errors,
                "p": 2 * ndtr(-np.abs(coefficients / errors)),
                "odds_ratio": table["odds_ratio"],
                "low": np.exp(coefficients - Z_95 * errors),
                "high": np.exp(coefficients + Z_95 * errors),
            }
        return pd.DataFrame(columns, table.index)

    def saved(self) -> dict[str, Any]:
        return super().saved() | {"standard_errors": self.standard_errors, "firth": self.firth}
