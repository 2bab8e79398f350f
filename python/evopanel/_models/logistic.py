"""The model that gives a person's risk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from evopanel._data.diagnosis import case_rows
from evopanel._data.variables import at_most_two_values
from evopanel._models.nuisance_terms import fit_nuisance_terms
from evopanel._models.panel import PanelModel
from evopanel._preprocessing.design import Design
from evopanel._preprocessing.imputation import ConstantFill, RegressionFill
from evopanel._preprocessing.risk_design import RiskDesign, ridge_factors
from evopanel._preprocessing.tails import Logs
from evopanel._stats.logistic import Logistic
from evopanel._utils.arguments import Flags, Floats
from evopanel._utils.arrays import known_ranges, standardise, weighted_sum


def youden_cutoff(scores: Floats, is_case: Flags) -> float:
    """The cut between two scores that makes sensitivity plus specificity largest."""
    levels, level_of = np.unique(scores, return_inverse=True)
    if len(levels) == 1:
        return float(levels[0])
    gains = np.bincount(level_of, np.where(is_case, -1 / is_case.sum(), 1 / (~is_case).sum())).cumsum()
    best = int(gains[:-1].round(12).argmax())
    return float(levels[best : best + 2].mean())


def training_values(design: Design, panel: Sequence[int]) -> tuple[Floats, Floats]:
    """The panel's features and the nuisances, in the classified rows."""
    cohort, rows = design.cohort, design.people.modelled
    return cohort.features.select(panel).take(rows).values, cohort.nuisances.values[rows]


@dataclass(frozen=True, kw_only=True)
class LogisticModel(PanelModel):
    """Its coefficients are shrunk and follow a search, so no interval for them would hold."""

    kind = "logistic"
    output_name = "probability"
    output_formula = "1 / (1 + exp(-t))"

    @classmethod
    def fit(
        cls,
        design: RiskDesign,
        panel: Sequence[int],
        teacher: Floats | None,
        ridge: float,
        *,
        include_nuisances: bool,
    ) -> Self:
        """Slopes are fitted given the nuisances, to the risks of any `teacher` or else the labels."""
        features, nuisances = training_values(design, panel)
        own = design.columns_of(panel)
        varies = design.spreads[own] > 0
        preparation = design.preparation.select(panel)
        with_gaps = preparation.replacing(ConstantFill).apply(features, nuisances)
        fill = RegressionFill.learn(with_gaps)
        columns = fill.apply(with_gaps, design.nuisance_terms) * varies

        terms = design.nuisance_terms
        ridges = ridge * ridge_factors(design.scales[own], standardise(columns)[2])
        both, ridges = np.c_[columns, terms], np.r_[ridges, design.nuisance_ridges]
        outcome = design.outcome
        joint = outcome.fit(both, ridges) if teacher is None else outcome.imitate(both, teacher, ridges)
        slopes = joint.slopes[: len(own)]

        # The rest is fitted to the labels, so that mean risks match the shares of cases, overall and by age.
        panel_scores = weighted_sum(columns, slopes)
        if include_nuisances:
            rest = fit_nuisance_terms(design, panel_scores)
        else:
            rest = Logistic.fit(terms[:, :0], case_rows(design), offsets=panel_scores).coefficients
        model = cls(
            preparation=preparation.replacing(ConstantFill, fill),
            intercept=float(rest[0]),
            slopes=slopes,
            nuisance_slopes=rest[1:],
            cutoff=np.nan,
        )
        return model.with_youden_cutoff(features, nuisances, case_rows(design))

    def with_youden_cutoff(self, features: Floats, nuisances: Floats, is_case: Flags) -> Self:
        return replace(self, cutoff=float(expit(youden_cutoff(self.linear(features, nuisances), is_case))))

    def output(self, features: Floats, nuisances: Floats) -> Floats:
        return np.asarray(expit(self.linear(features, nuisances)))

    @property
    def logged(self) -> Flags:
        """Which of the panel's columns are logs."""
        logs = self.preparation.find(Logs)
        return logs.taken if logs else np.zeros(len(self.slopes), bool)

    def table(self) -> pd.DataFrame:
        """With odds ratios for one unit of each term or, where `log` is 1, of its natural log."""
        table = super().table()
        with np.errstate(over="ignore"):
            table["odds_ratio"] = np.exp(table["coefficient"])
        table["log"] = np.r_[0, self.logged, np.zeros(len(self.nuisance_slopes), int)]
        return table

    def odds_ratios(self, features: Floats, nuisances: Floats) -> pd.DataFrame:
        """For a `step` of one SD of each prepared column in these rows, or from a level to another."""
        encoding = self.preparation.features
        spreads = self.preparation.apply(features, nuisances).std(axis=0, ddof=1)
        raw = encoding.apply(features)
        steps = np.where(at_most_two_values(raw), known_ranges(raw), spreads)
        columns = {"step": steps, "odds_ratio": np.exp(self.slopes * steps), "log": self.logged.astype(int)}
        return pd.DataFrame(columns, pd.Index(encoding.labels(), name="term"))
