"""How a saved model does in an outside cohort."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
import pandas as pd

from evopanel._data.cohort import Cohort
from evopanel._data.diagnosis import case_rows
from evopanel._data.labels import Labels
from evopanel._intake.checks.refusals import FEWEST_PEOPLE
from evopanel._models.logistic import LogisticModel
from evopanel._models.panel import PanelModel
from evopanel._output.html import Overview, Parts
from evopanel._results.base import Result
from evopanel._results.performance import Performance
from evopanel._results.wording import auc_facts, calibration_slope, count_fact, left_out_fact, rates_fact
from evopanel._saved_model.ranges import Range
from evopanel._stats.intervals import Estimate
from evopanel._validation.binary.overlap_weights import Matching
from evopanel._validation.binary.risk import rate_table, risk_tables, roc_table
from evopanel._validation.concordance import Concordance
from evopanel._validation.evaluator import HeldOut


def _beyond_training(ranges: dict[str, Range], cohort: Cohort) -> dict[str, int]:
    counts = {
        name: int(ranges[name].is_beyond(column).sum())
        for variables in (cohort.features, cohort.nuisances)
        for name, column in zip(variables.names, variables.values.T, strict=True)
        if name in ranges
    }
    return {name: count for name, count in counts.items() if count}


@dataclass(repr=False, eq=False, kw_only=True)
class ValidationResult(Result, Performance):
    """The result of `Model.validate`. Its attributes mean what they do in `PanelResult`."""

    _command = "validate"

    matched_auc: Estimate | None
    rows: pd.DataFrame
    imputed: dict[str, int]
    """How many values of each feature were missing, and were filled by the model."""
    _beyond_training: dict[str, int]
    _labels: Labels
    _adjust: tuple[str, ...]

    @classmethod
    def _of(
        cls,
        model: PanelModel,
        ranges: dict[str, Range],
        cohort: Cohort,
        labels: Labels,
        rows: pd.DataFrame,
        report: Callable[[Self], Parts],
    ) -> Self:
        people = cohort.people
        matched = None
        linear = model.linear(cohort.features.values, cohort.nuisances.values)
        if cohort.nuisances.names:
            matched = Matching.of(cohort.nuisances, people).auc(
                model.panel_score(cohort.features.values, cohort.nuisances.values), people
            )
        called = model.output(cohort.features.values, cohort.nuisances.values) > model.cutoff
        held_out = HeldOut.of_fixed(people, {})
        if isinstance(model, LogisticModel):
            tables = risk_tables(linear, called, held_out)
        else:
            # An OPLS score is no probability, so it has neither calibration nor net benefit.
            rates = rate_table(called, held_out)
            tables = {
                "performance": rates["value"],
                "rates": rates,
                "roc": roc_table(linear, case_rows(people)),
            }
            tables |= {
                name: pd.DataFrame() for name in ("calibration", "calibration_measures", "decision_curve")
            }
        auc = Concordance.of_fixed(linear, people).estimate()
        gaps = dict(zip(model.panel, np.isnan(cohort.features.values).sum(axis=0).tolist(), strict=True))
        imputed = {name: count for name, count in gaps.items() if count}
        return cls(
            _report=report,
            auc=auc,
            matched_auc=matched,
            rows=rows,
            imputed=imputed,
            _beyond_training=_beyond_training(ranges, cohort),
            _labels=labels,
            _adjust=cohort.nuisances.names,
            **tables,
        )

    def _summary(self) -> dict[str, Any]:
        matched = self.matched_auc and asdict(self.matched_auc)
        measures = {"performance": self.performance.to_dict(), "rates": self.rates.to_dict("index")}
        measures["calibration_measures"] = self.calibration_measures.to_dict("index")
        return {"auc": asdict(self.auc), "matched_auc": matched, "imputed": self.imputed, **measures}

    def _overview(self) -> Overview:
        measures = self.performance
        facts = (
            count_fact(self.rows)
            | left_out_fact(self.rows)
            | auc_facts(self.auc, self.matched_auc)
            | rates_fact(measures)
        )
        counted = {"Filled by the model": self.imputed, "Beyond training": self._beyond_training}
        for title, counts in counted.items():
            if counts:
                facts[title] = ", ".join(f"{name} in {count}" for name, count in islice(counts.items(), 20))
        verdict = "These figures hold only if none of these people trained the model."
        if (fewest := int(self.rows["people"].min())) < FEWEST_PEOPLE:
            verdict += f" One group has only {fewest} people, too few for the intervals to be trusted."
        if len(self.calibration):
            verdict = (
                f"Calibration: the model's mean probability is {measures['mean_probability']:.2f}, and the "
                f"share of cases is {measures['prevalence']:.2f}. The slope, ideally 1, is "
                f"{calibration_slope(self.calibration_measures)}, and the Brier score "
                f"{measures['brier']:.3f}. {verdict}"
            )
        return Overview(f"Validation: {self._labels.contrast()}", verdict, facts)
