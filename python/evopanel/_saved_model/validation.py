"""How a saved model does in an outside cohort."""

from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
import pandas as pd

from evopanel._data.cohort import Cohort
from evopanel._data.outcome import Labels
from evopanel._intake.refusals import FEWEST_PEOPLE
from evopanel._models.panel import PanelModel
from evopanel._output.html import Overview, Parts
from evopanel._results.base import Result
from evopanel._results.performance import Curves
from evopanel._results.wording import auc_facts, count_fact, left_out_fact, rates_fact
from evopanel._saved_model import validation_report as report
from evopanel._stats.intervals import Estimate
from evopanel._validation.auc import Area
from evopanel._validation.evaluator import HeldOut
from evopanel._validation.overlap_weights import Matching
from evopanel._validation.risk import rate_table, risk_tables, roc_table


@dataclass(repr=False, eq=False, kw_only=True)
class ValidationResult(Result, Curves):
    """The result of `Model.validate`. Its attributes mean what they do in `PanelResult`."""

    _command = "validate"

    matched_auc: Estimate | None
    rows: pd.DataFrame
    imputed: dict[str, int]
    """How many values of each feature were missing, and got the training median or commonest level."""
    _labels: Labels
    _adjust: tuple[str, ...]

    @classmethod
    def _of(cls, model: PanelModel, cohort: Cohort, labels: Labels, rows: pd.DataFrame) -> Self:
        people, matched = cohort.people, None
        linear = model.linear(cohort.features.values, cohort.nuisances.values)
        if cohort.nuisances.names:
            matched = Matching.of(cohort.nuisances, people).auc(linear, people)
        called = model.output(cohort.features.values, cohort.nuisances.values) > model.cutoff
        held_out = HeldOut.of_fixed(people, {})
        if model.kind == "logistic":
            tables = risk_tables(linear, called, held_out)
        else:
            # An OPLS score is no probability, so it has neither calibration nor net benefit.
            rates = rate_table(called, held_out)
            tables = {"performance": rates["value"], "rates": rates, "roc": roc_table(linear, people.is_case)}
            tables |= {"calibration": pd.DataFrame(), "decision_curve": pd.DataFrame()}
        auc = Area.of_fixed(linear, people).estimate()
        gaps = dict(zip(model.panel, np.isnan(cohort.features.values).sum(axis=0).tolist(), strict=True))
        imputed = {name: count for name, count in gaps.items() if count}
        return cls(
            auc=auc,
            matched_auc=matched,
            rows=rows,
            imputed=imputed,
            _labels=labels,
            _adjust=cohort.nuisances.names,
            **tables,
        )

    def _summary(self) -> dict[str, Any]:
        matched = self.matched_auc and asdict(self.matched_auc)
        measures = {"performance": self.performance.to_dict(), "rates": self.rates.to_dict("index")}
        return {"auc": asdict(self.auc), "matched_auc": matched, "imputed": self.imputed, **measures}

    def _overview(self) -> Overview:
        measures = self.performance
        facts = (
            count_fact(self.rows)
            | left_out_fact(self.rows)
            | auc_facts(self.auc, self.matched_auc)
            | rates_fact(measures)
        )
        if self.imputed:
            facts["Filled from training"] = ", ".join(
                f"{name} in {count}" for name, count in islice(self.imputed.items(), 20)
            )
        verdict = "These figures hold only if none of these people trained the model."
        if (fewest := int(self.rows["people"].min())) < FEWEST_PEOPLE:
            verdict += f" One group has only {fewest} people, too few for the intervals to be trusted."
        if len(self.calibration):
            verdict = (
                f"Calibration: the model's mean probability is {measures['mean_probability']:.2f}, and the "
                f"share of cases is {measures['prevalence']:.2f}. The slope is "
                f"{measures['calibration_slope']:.2f} (1 is ideal), and the Brier score "
                f"{measures['brier']:.3f}. {verdict}"
            )
        return Overview(f"Validation: {self._labels.contrast()}", verdict, facts)

    def _parts(self) -> Parts:
        return report.parts(self)
