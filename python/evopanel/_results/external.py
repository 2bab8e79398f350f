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
from evopanel._validation.measures import calibration_table, performance, rates, roc_table


@dataclass(repr=False, eq=False)
class ValidationResult(Result):
    """The result of `Model.validate`. Its attributes mean what they do in `PanelResult`."""

    _command = "validate"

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
        linear = model.linear(cohort.features.values, cohort.nuisances.values)
        if cohort.nuisances.names:
            matching = Matching.of(cohort)
            matched = (
                Area.of_fixed(linear, people, matching.weights).estimate()
                if matching.is_possible
                else UNKNOWN
            )
        called = model.output(cohort.features.values, cohort.nuisances.values) > model.cutoff
        # An OPLS score is no probability, so it has no calibration.
        measures, calibration = (
            pd.Series(rates(called, people.is_case), name="value").rename_axis("measure"),
            pd.DataFrame(),
        )
        if model.kind == "logistic":
            measures, calibration = (
                performance(linear, called, people.is_case),
                calibration_table(linear, people.is_case),
            )
        roc = roc_table(expit(linear) if model.kind == "logistic" else linear, people.is_case)
        return cls(
            Area.of_fixed(linear, people).estimate(), matched, measures, calibration, roc, rows, labels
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
        verdict = "These figures hold only if none of these people trained the model."
        sections = [Section("Performance", table=measures.to_frame()), Section("Rows", table=self.rows)]
        if len(self.calibration):
            verdict = (
                f"Calibration: the model's mean probability is {measures['mean_probability']:.2f}, and the "
                f"share of cases is {measures['prevalence']:.2f}. The slope is "
                f"{measures['calibration_slope']:.2f} (1 is ideal), and the Brier score "
                f"{measures['brier']:.3f}. {verdict}"
            )
            sections.insert(1, Section("Calibration", MEASURES, self.calibration))
        return Page(f"Validation: {self._labels.contrast()}", verdict, facts, sections)
