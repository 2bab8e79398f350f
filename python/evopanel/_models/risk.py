"""What the models that give a person's risk share."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from evopanel._data.diagnosis import case_rows, row_weights
from evopanel._data.people import People
from evopanel._data.variables import at_most_two_values
from evopanel._models.cutoffs import Demands, youden_cutoff, zone_cutoffs
from evopanel._models.nuisance_terms import fit_nuisance_terms
from evopanel._models.panel import PanelModel
from evopanel._preprocessing.design import Design
from evopanel._preprocessing.prepared_panel import PreparedPanel, training_values
from evopanel._preprocessing.risk_design import RiskDesign
from evopanel._preprocessing.tails import Logs
from evopanel._utils.arguments import Flags, Floats
from evopanel._utils.arrays import known_ranges, weighted_sum


@dataclass(frozen=True, kw_only=True)
class RiskModel(PanelModel):
    """Its coefficients are shrunk and follow a search, so no interval for them would hold."""

    output_name = "probability"
    ratio_name: ClassVar[str]
    """What the exponential of a coefficient is."""

    zone_cutoffs: Floats = field(default_factory=lambda: np.zeros(0))
    """The probabilities up to which a person is ruled out, and above which ruled in, if it has them."""

    @classmethod
    @abstractmethod
    def _completed(cls, design: RiskDesign, columns: Floats, ridge_factors: Floats, **linear: Any) -> Self:
        """From the fields of the linear predictor, and the panel's prepared `columns`."""

    @classmethod
    def _imitating(
        cls, design: RiskDesign, columns: Floats, teacher: Floats, ridge: float, ridge_factors: Floats
    ) -> Floats:
        """The slopes of `columns` that, given the nuisances, best match the teacher's linear predictor."""
        ridges = np.r_[ridge * ridge_factors, design.given_ridges]
        fit = design.outcome.imitate(np.c_[columns, design.given_terms], teacher, ridges)
        return fit.slopes[: columns.shape[1]]

    @abstractmethod
    def log_odds(self, features: Floats, nuisances: Floats) -> Floats: ...

    def output(self, features: Floats, nuisances: Floats) -> Floats:
        return np.asarray(expit(self.log_odds(features, nuisances)))

    @classmethod
    def fit(
        cls,
        prepared: PreparedPanel,
        teacher: Floats | None,
        ridge: float,
        *,
        include_nuisances: bool,
    ) -> Self:
        """Slopes are fitted given the nuisances, to the risks of any `teacher` or else the outcome.

        It has no cut-offs yet, since most models are only compared.
        """
        design, columns, factors = prepared.design, prepared.columns, prepared.ridge_factors
        terms = design.given_terms
        outcome = design.outcome
        if teacher is None:
            ridges = np.r_[ridge * factors, design.given_ridges]
            slopes = outcome.fit(np.c_[columns, terms], ridges).slopes[: columns.shape[1]]
        else:
            slopes = cls._imitating(design, columns, teacher, ridge, factors)

        # The rest is fitted to the outcome, so that mean risks match what happened, overall and by age.
        panel_scores = weighted_sum(columns, slopes)
        if include_nuisances:
            rest = fit_nuisance_terms(design, panel_scores)
        else:
            rest = outcome.fit(terms[:, :0], offsets=panel_scores).coefficients
        return cls._completed(
            design,
            columns,
            factors,
            preparation=prepared.preparation,
            intercept=float(rest[0]),
            slopes=slopes,
            nuisance_slopes=rest[1:],
            cutoff=np.nan,
        )

    def with_cutoffs(self, design: Design, panel: Sequence[int], demands: Demands | None = None) -> Self:
        """Youden's, and with `demands` those of the zones."""
        log_odds = self.log_odds(*training_values(design, panel))
        people = People.of(design.outcome.as_two_groups())
        known = people.modelled
        cutoff = youden_cutoff(log_odds[known], case_rows(people)[known], row_weights(people)[known])
        zones = expit(zone_cutoffs(design, log_odds, demands)) if demands else np.zeros(0)
        return replace(self, cutoff=float(expit(cutoff)), zone_cutoffs=zones)

    def saved(self) -> dict[str, Any]:
        return super().saved() | ({"zone_cutoffs": self.zone_cutoffs} if len(self.zone_cutoffs) else {})

    @property
    def logged(self) -> Flags:
        """Which of the panel's columns are logs."""
        logs = self.preparation.find(Logs)
        return logs.taken if logs else np.zeros(len(self.slopes), bool)

    def table(self) -> pd.DataFrame:
        """With ratios for one unit of each term or, where `log` is 1, of its natural log."""
        table = super().table()
        with np.errstate(over="ignore"):
            table[self.ratio_name] = np.exp(table["coefficient"])
        table["log"] = np.r_[0, self.logged, np.zeros(len(self.nuisance_slopes), int)]
        return table

    def ratios(self, features: Floats, nuisances: Floats) -> pd.DataFrame:
        """For a `step` of one SD of each prepared column in these rows, or from a level to another."""
        encoding = self.preparation.features
        spreads = self.preparation.apply(features, nuisances).std(axis=0, ddof=1)
        raw = encoding.apply(features)
        steps = np.where(at_most_two_values(raw), known_ranges(raw), spreads)
        columns = {
            "step": steps,
            self.ratio_name: np.exp(self.slopes * steps),
            "log": self.logged.astype(int),
        }
        return pd.DataFrame(columns, pd.Index(encoding.labels(), name="term"))
