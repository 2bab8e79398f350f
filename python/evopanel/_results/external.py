"""How a saved model does in an outside cohort."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import pandas as pd
from scipy.special import expit

from evopanel._cohort.cohort import Cohort
from evopanel._cohort.labels import Labels
from evopanel._estimators.model import PanelModel
from evopanel._report.page import Page, Section
from evopanel._results.base import Result
from evopanel._results.wording import MEASURES, auc_facts, count_fact, left_out_fact, rates_fact
from evopanel._validation.areas import UNKNOWN, Area, Estimate
from evopanel._validation.matching import Matching
from evopanel._validation.measures import calibration_table, performance, roc_table


@dataclass(repr=False, eq=False)
class ValidationResult(Result):
    """The result of `Model.validate`. Its attributes mean what they do in `PanelResult`."""

    auc: Estimate
    matched_auc: Estimate | None
    performance: pd.Series
    calibration: pd.DataFrame
    roc: pd.DataFrame
    rows: pd.DataFrame
    _labels: Labels

    @classmethod
    def _of(cls, model: PanelModel, cohort: Cohort, labels: Labels, rows: pd.DataFrame) -> Self:
        people, matched = cohort.people, None
        log_odds = model.log_odds(cohort.features.values, cohort.nuisances.values)
        if cohort.nuisances.names:
            matching = Matching.of(cohort)
            matched = (
                Area.of_fixed(log_odds, people, matching.weights).estimate()
                if matching.is_possible
                else UNKNOWN
            )
        return cls(
            Area.of_fixed(log_odds, people).estimate(),
            matched,
            performance(log_odds, expit(log_odds) > model.cutoff, people.is_case),
            calibration_table(log_odds, people.is_case),
            roc_table(log_odds, people.is_case),
            rows,
            labels,
        )

    def _summary(self) -> dict[str, Any]:
        matched = self.matched_auc and asdict(self.matched_auc)
        return {"auc": asdict(self.auc), "matched_auc": matched, "performance": self.performance.to_dict()}

    def _page(self) -> Page:
        measures = self.performance
        facts = (
            count_fact(self.rows)
            | left_out_fact(self.rows)
            | auc_facts(self.auc, self.matched_auc)
            | rates_fact(measures)
        )
        verdict = (
            f"Calibration: the model's mean probability is {measures['mean_probability']:.2f}, and the "
            f"share of cases is {measures['prevalence']:.2f}. The slope is "
            f"{measures['calibration_slope']:.2f} (1 is ideal), and the Brier score "
            f"{measures['brier']:.3f}. These figures hold only if none of these people trained the model."
        )
        sections = [
            Section("Performance", MEASURES, measures.to_frame()),
            Section("Calibration", table=self.calibration),
            Section("Rows", table=self.rows),
        ]
        return Page(f"Validation: {self._labels.contrast()}", verdict, facts, sections)
