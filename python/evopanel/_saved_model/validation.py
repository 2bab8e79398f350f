"""How a saved model does in an outside cohort."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import logit

from evopanel._data.cohort import Cohort
from evopanel._data.diagnosis import case_rows
from evopanel._data.display import Display
from evopanel._data.labels import Labels
from evopanel._data.variables import Variables
from evopanel._help import explained
from evopanel._intake.checks.refusals import FEWEST_PEOPLE
from evopanel._models.cox import CoxModel
from evopanel._models.panel import PanelModel
from evopanel._models.risk import RiskModel
from evopanel._output.html import Overview, Parts
from evopanel._preprocessing.encoding import SiteEncoding
from evopanel._results.base import Result
from evopanel._results.group_table import as_described, table_one
from evopanel._results.performance import Performance
from evopanel._results.wording import (
    auc_facts,
    brief,
    calibration_slope,
    count_fact,
    follow_up_count,
    left_out_fact,
    miscalibration,
    rates_fact,
    zone_fact,
)
from evopanel._saved_model.format import Contents
from evopanel._saved_model.labelled import Labelled
from evopanel._saved_model.new_rows import UNADAPTED
from evopanel._saved_model.origin import Origin
from evopanel._saved_model.ranges import Range
from evopanel._stats.intervals import Estimate
from evopanel._utils.privacy import SMALLEST_GROUP
from evopanel._utils.words import counted
from evopanel._validation.binary.overlap_weights import Matching
from evopanel._validation.binary.risk import rate_table, risk_tables, roc_table
from evopanel._validation.binary.zones import zone_table
from evopanel._validation.concordance import Concordance
from evopanel._validation.evaluator import ABOVE_CUTOFF, PANEL, ZONE_CUTOFFS, HeldOut
from evopanel._validation.follow_up import harrell, uno
from evopanel._validation.verdict import CHANCE

# An interval that holds one half and ends under this shows that a model is of no use.
_POOR = 0.7


def _beyond_training(ranges: dict[str, Range], cohort: Cohort) -> dict[str, int]:
    counts = {
        name: int(ranges[name].is_beyond(column).sum())
        for variables in (cohort.features, cohort.nuisances)
        for name, column in zip(variables.names, variables.values.T, strict=True)
        if name in ranges
    }
    return {name: count for name, count in counts.items() if count}


def _verdict(measure: str, here: Estimate, origin: Origin | None, *, is_training_table: bool) -> str:
    if np.isnan(here.value):
        return f"These people give no {measure}, since no two of them can be compared."
    evidence = f"its {measure} is {brief(here)}"
    if is_training_table:
        return f"These seem to be the people who trained the model, so this is no validation: {evidence}."
    is_lower = False
    if origin and np.isfinite(origin.accuracy.value):
        then = origin.accuracy
        evidence += f", against {brief(then)} in its own study"
        is_lower = then.value - here.value > math.hypot(here.high - here.value, then.value - then.low)
    if here.low > CHANCE:
        opening = "The model does worse here than it did" if is_lower else "The model discriminates here"
        return f"{opening}: {evidence}."
    if is_lower or here.high < _POOR:
        return f"The model has failed here: {evidence}. Do not use it for people like these."
    return f"These people are too few to show that the model works here, or that it fails: {evidence}."


def _table_1(cohort: Cohort, adjust: Variables, display: Display) -> pd.DataFrame:
    rows = cohort.people.one_row_each()
    levels = adjust.schema.levels | cohort.features.schema.levels
    frame = pd.DataFrame(
        {
            name: column
            for own in (adjust, cohort.features)
            for name, column in zip(own.names, own.values[rows].T, strict=True)
        }
    )
    for name, known in levels.items():
        frame[name] = pd.Categorical.from_codes(
            frame[name].fillna(-1).astype(int), pd.Index(known), ordered=True
        )
    variables = as_described(frame, levels, SMALLEST_GROUP)
    groups = cohort.people.outcome.take(rows).groups
    return table_one(variables, frame.isna().sum().to_numpy(), groups, SMALLEST_GROUP, display)


def _doubts(contents: Contents, labelled: Labelled, *, is_training_table: bool) -> list[str]:
    doubts = list(labelled.doubts)
    if is_training_table:
        doubts.append(
            "This looks like the table that trained the model. If so, these figures are optimistic, and are "
            "no validation. Report the study's nested ones."
        )
    if labelled.at_new_sites:
        doubts.append(
            f"The model has seen nobody from the site of {counted(labelled.at_new_sites, 'row')}, where "
            "tests and patients may differ. If the risks are off, adapt can mend them."
        )
    doubts += [
        f"{name!r} {UNADAPTED}. If it reads differently here, adapt the model with people who have it."
        for name in contents.unadapted
    ]
    return doubts


@explained
@dataclass(repr=False, eq=False, kw_only=True)
class ValidationResult(Result, Performance):
    """How a saved model does in another cohort. `Model.validate` returns it.

    `c_index`, `uno_c_index` and `horizon` are None, except for follow-up times.

    Attributes
    ----------
    verdict : str
        Whether the model does here as it did in its study.
    auc : Estimate
        The AUC in these people.
    imputed : dict
        How many values of each feature were missing, and were filled by the model.
    matched_auc, c_index, uno_c_index, horizon, doubts, performance, rates, zones, roc
    calibration, calibration_measures, decision_curve, demographics, rows, tables

    Examples
    --------
    >>> import evopanel as ep
    >>> csf = ep.datasets.load_csf()
    >>> markers = ["tau", "VEGF", "IL_7"]
    >>> study = ep.Study(csf[:250], "Class", "Impaired", "Control", adjust="age", features=markers)
    >>> result = study.find_panel(2, random_state=0).model.validate(csf[250:])
    >>> result.verdict.split(":")[0]
    'The model discriminates here'
    """

    _command = "validate"

    matched_auc: Estimate | None
    c_index: Estimate | None
    uno_c_index: Estimate | None
    horizon: float | None
    verdict: str
    demographics: pd.DataFrame
    rows: pd.DataFrame
    imputed: dict[str, int]
    _beyond_training: dict[str, int]
    _labels: Labels
    _adjust: tuple[str, ...]
    _has_sites: bool

    def __post_init__(self) -> None:
        self._display = self._labels.display

    @classmethod
    def _of(
        cls,
        model: PanelModel,
        contents: Contents,
        labelled: Labelled,
        prevalence: float | None,
        report: Callable[[Self], Parts],
    ) -> Self:
        """`model` is the saved one, at whatever horizon was asked for."""
        usual, cohort = contents.fitted, labelled.cohort
        if isinstance(model, CoxModel):
            cohort = cohort.with_horizon(model.horizon)
        values = cohort.features.values, cohort.nuisances.values
        is_site = isinstance(model.preparation.nuisances, SiteEncoding)
        adjust = cohort.nuisances.select(range(len(cohort.nuisances.names) - is_site))
        scores = {
            PANEL: model.log_odds(*values) if isinstance(model, RiskModel) else model.linear(*values),
            ABOVE_CUTOFF: usual.output(*values) - usual.cutoff,
        }
        cutoffs = usual.zone_cutoffs if isinstance(usual, RiskModel) and model is usual else np.zeros(0)
        scores[ZONE_CUTOFFS] = np.tile(logit(cutoffs), (len(values[0]), 1))
        matched = c_index = uno_c_index = None
        if isinstance(model, CoxModel):
            followed = HeldOut.of_fixed(cohort.people, {PANEL: model.linear(*values)})
            c_index, uno_c_index = harrell(followed).estimate(), uno(followed)
        elif adjust.names:
            matched = Matching.of(adjust, cohort.people).auc(model.panel_score(*values), cohort.people)
        held_out = HeldOut.of_fixed(cohort.people, scores).in_two_groups
        linear, called = held_out.scores[PANEL], held_out.scores[ABOVE_CUTOFF] > 0
        if isinstance(model, RiskModel):
            tables = risk_tables(linear, called, held_out)
        else:
            # An OPLS score is no probability, so it has neither calibration nor net benefit.
            rates = rate_table(called, held_out)
            tables = {
                "performance": rates["value"],
                "rates": rates,
                "roc": roc_table(linear, case_rows(held_out)),
            }
            tables |= {
                name: pd.DataFrame() for name in ("calibration", "calibration_measures", "decision_curve")
            }
        auc = Concordance.of(held_out, PANEL).estimate()
        gaps = dict(zip(model.panel, np.isnan(cohort.features.values).sum(axis=0).tolist(), strict=True))
        imputed = {name: count for name, count in gaps.items() if count}
        is_training_table = bool(contents.origin and contents.origin.digest == labelled.digest())
        result = cls(
            _report=report,
            auc=auc,
            matched_auc=matched,
            c_index=c_index,
            uno_c_index=uno_c_index,
            horizon=model.horizon if isinstance(model, CoxModel) else None,
            rows=labelled.rows,
            imputed=imputed,
            _beyond_training=_beyond_training(contents.ranges, cohort),
            _labels=labelled.labels,
            _adjust=adjust.names,
            _has_sites=len(labelled.site_names) > 1,
            verdict=_verdict(
                "C-index" if c_index else "AUC",
                c_index or auc,
                contents.origin,
                is_training_table=is_training_table,
            ),
            demographics=_table_1(cohort, adjust, labelled.labels.display),
            zones=zone_table(held_out, cutoffs, prevalence) if len(cutoffs) else pd.DataFrame(),
            **tables,
        )
        if len(result.calibration_measures):
            result.verdict = f"{result.verdict} {miscalibration(result.calibration_measures)}".strip()
        result.doubts = _doubts(contents, labelled, is_training_table=is_training_table)
        return result

    def _summary(self) -> dict[str, Any]:
        matched = self.matched_auc and asdict(self.matched_auc)
        measures: dict[str, Any] = {
            "performance": self.performance.to_dict(),
            "rates": self.rates.to_dict("index"),
        }
        measures["calibration_measures"] = self.calibration_measures.to_dict("index")
        if self.c_index and self.uno_c_index:
            measures |= {
                "c_index": asdict(self.c_index),
                "uno_c_index": asdict(self.uno_c_index),
                "horizon": self.horizon,
            }
        return {
            "auc": asdict(self.auc),
            "matched_auc": matched,
            "imputed": self.imputed,
            "verdict": self.verdict,
            "zones": self.zones.to_dict("index"),
            **measures,
        }

    def _overview(self) -> Overview:
        measures = self.performance
        facts = (
            count_fact(self.rows)
            | left_out_fact(self.rows)
            | auc_facts(self.auc, self.matched_auc)
            | rates_fact(measures)
            | zone_fact(self.zones)
        )
        if self.c_index and self.uno_c_index:
            facts |= follow_up_count(self.rows)
            facts["C-index"] = f"{self.c_index}; Uno's {self.uno_c_index.value:.3f}"
            facts["Horizon"] = self._labels.length(float(self.horizon or 0))
        counted = {"Filled by the model": self.imputed, "Beyond training": self._beyond_training}
        for title, counts in counted.items():
            if counts:
                facts[title] = ", ".join(
                    f"{self._display.name(name)} in {count}" for name, count in islice(counts.items(), 20)
                )
        verdict = "These figures hold only if none of these people trained the model."
        needed = ["cases"] if self.c_index else ["cases", "controls"]
        if (fewest := int(self.rows["people"].filter(needed).min())) < FEWEST_PEOPLE:
            verdict += f" One group has only {fewest} people, too few for the intervals to be trusted."
        if len(self.calibration):
            verdict = (
                f"Calibration: the model's mean probability is {measures['mean_probability']:.2f}, and the "
                f"share of cases is {measures['prevalence']:.2f}. The slope, ideally 1, is "
                f"{calibration_slope(self.calibration_measures)}, and the Brier score "
                f"{measures['brier']:.3f}. {verdict}"
            )
        return Overview(f"Validation: {self._labels.contrast}", f"{self.verdict} {verdict}", facts)
