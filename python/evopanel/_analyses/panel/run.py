"""Finds a panel, and measures the whole procedure on people it has not seen."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from evopanel._analyses.common.demographics import described
from evopanel._analyses.common.misclassified import misclassified_out_of_fold
from evopanel._analyses.common.nested import Nested, search_settings
from evopanel._analyses.common.predictors import ALWAYS, NUISANCES, named, starting_points
from evopanel._analyses.common.runner import Runner
from evopanel._analyses.common.shuffles import under_shuffles
from evopanel._analyses.panel import report
from evopanel._analyses.panel.cost_front import front_predictors, front_table
from evopanel._analyses.panel.result import PanelResult
from evopanel._analyses.panel.stability import stability_table, stand_ins
from evopanel._data.cohort import Cohort
from evopanel._data.diagnosis import case_rows
from evopanel._intake.intake import Intake
from evopanel._models.logistic import LogisticModel
from evopanel._models.panel import Predictor
from evopanel._parallel.jobs import Job
from evopanel._preprocessing.design import Design
from evopanel._search import baselines
from evopanel._search.budgets import budget_steps
from evopanel._search.distillation import Distiller
from evopanel._search.search import PanelSearch, Selection
from evopanel._stats.tests import permutation_p
from evopanel._validation.binary.overlap_weights import Matching
from evopanel._validation.binary.risk import allowing_for_cutoffs, risk_tables
from evopanel._validation.concordance import Concordance
from evopanel._validation.evaluator import (
    ABOVE_CUTOFF,
    PANEL,
    Evaluation,
    HeldOut,
    Learned,
    OuterFolds,
    panel_score_of,
)
from evopanel._validation.subgroups import subgroup_table
from evopanel._validation.verdict import Finding

_SINGLE = "best single feature"
_LASSO = "lasso of the same size"
_RIDGE = "all features with a ridge"


@dataclass(frozen=True)
class _Procedure:
    """From training rows to a panel and its risk model."""

    search: PanelSearch
    include_nuisances: bool
    budgets: list[float]

    def select(self, training: Cohort, seed: int, job: Job) -> tuple[Design, Selection, Distiller]:
        design = self.search.design(training)
        selection = self.search.select(design, seed, job)
        distiller = Distiller.after(selection, design, seed, job, include_nuisances=self.include_nuisances)
        return design, selection, distiller

    def panel_alone(self, training: Cohort, seed: int, job: Job) -> Learned:
        _, selection, distiller = self.select(training, seed, job)
        return Learned(named(PANEL, distiller.model(selection.panel), selection.panel))

    def panel_and_rivals(self, training: Cohort, seed: int, job: Job) -> Learned:
        design, selection, distiller = self.select(training, seed, job)
        panel = selection.panel
        fixed = len(training.always)
        model = distiller.model(panel)
        predictors = named(PANEL, model, panel)
        predictors[ABOVE_CUTOFF] = lambda features, nuisances: (
            model.linear(features[:, panel], nuisances) - logit(model.cutoff)
        )
        for size in range(1, len(panel) - fixed):
            smaller = panel[: fixed + size]
            predictors |= named(f"size {size}", distiller.model(smaller), smaller)
        front = self.search.within(self.budgets, design, selection, seed, job)
        predictors |= front_predictors(distiller, self.budgets, front)
        predictors |= _rivals(distiller, len(panel) - fixed, seed, job)
        return Learned(predictors | starting_points(distiller.design, distiller), panel)


def _rivals(distiller: Distiller, size: int, seed: int, job: Job) -> dict[str, Predictor]:
    """Each has the panel's preparation, and the nuisances if the panel has them."""
    single = baselines.best_single_feature(distiller.design, seed, job)
    lasso = baselines.lasso_panel(distiller.design, size)
    whole, of_features = baselines.all_features(distiller)
    predictors = {_RIDGE: whole}
    if whole is not of_features:
        predictors[panel_score_of(_RIDGE)] = of_features
    predictors |= named(_SINGLE, distiller.fitted_to_labels(single, ridge=1.0), single)
    return predictors | named(_LASSO, distiller.fitted_to_labels(lasso, baselines.LASSO_RIDGE), lasso)


def _difference(nested: Nested, title: str, first: str, second: str) -> dict[str, float]:
    """Between two models' AUCs, and their matched AUCs, which the nuisances alone cannot raise."""
    areas = {"": nested.area}
    if nested.matching and nested.matching.is_possible and second != NUISANCES:
        areas["matched_"] = nested.matched_area
    row: dict[str, float] = {}
    for kind, area_of in areas.items():
        gap, p = area_of(first).minus(area_of(second))
        found = {title: gap.value, f"{title}_low": gap.low, f"{title}_high": gap.high, "p": p}
        row |= {kind + name: value for name, value in found.items()}
    return row


def _baseline_table(nested: Nested) -> pd.DataFrame:
    rivals = [name for name in (NUISANCES, ALWAYS, _SINGLE, _LASSO, _RIDGE) if name in nested.held_out.scores]
    rows = {name: nested.auc_row(name) | _difference(nested, "difference", PANEL, name) for name in rivals}
    return pd.DataFrame.from_dict({PANEL: nested.auc_row(PANEL)} | rows, orient="index").rename_axis("model")


def _size_table(nested: Nested, panel: list[str]) -> pd.DataFrame:
    """A fold whose panel is no larger than a size contributes that whole panel."""
    scores = nested.held_out.scores
    fixed = len(nested.intake.cohort.always)
    sizes = range(0 if fixed else 1, len(panel) - fixed + 1)
    names = {size: f"size {size}" if size else ALWAYS for size in sizes}
    wholes = dict.fromkeys(names.values(), PANEL)
    if panel_score_of(PANEL) in scores:
        wholes |= dict.fromkeys(map(panel_score_of, names.values()), panel_score_of(PANEL))
    filled = {}
    for name, whole in wholes.items():
        own = scores.get(name, scores[whole])
        filled[name] = np.where(np.isnan(own), scores[whole], own)
    by_size = replace(nested, held_out=replace(nested.held_out, scores=filled))
    rows = {}
    for size, name in names.items():
        gain = _difference(by_size, "gain", name, names[size - 1]) if size - 1 in names else {}
        adds = panel[fixed + size - 1] if size else ", ".join(panel[:fixed])
        rows[size] = {"adds": adds} | by_size.auc_row(name) | gain
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("size")


def _risk_tables(held_out: HeldOut) -> dict[str, Any]:
    log_odds, margins = held_out.scores[PANEL], held_out.scores[ABOVE_CUTOFF]
    tables = risk_tables(log_odds, margins > 0, held_out)
    cutoffs = (log_odds - margins)[np.unique(held_out.folds, return_index=True)[1]]
    return tables | {"rates": allowing_for_cutoffs(tables["rates"], log_odds, cutoffs, case_rows(held_out))}


def _evidence(cohort: Cohort, held_out: HeldOut, seed: int) -> float:
    weights = Matching.of(cohort.nuisances, cohort.people).weights if cohort.nuisances.names else None
    return Concordance.of(held_out, held_out.without_nuisances(PANEL), weights).value


def _permutation_test(
    nested: Nested, procedure: _Procedure, folds: int, count: int, runner: Runner
) -> tuple[float | None, pd.DataFrame]:
    null = np.array(
        under_shuffles(nested, procedure.panel_alone, _evidence, folds=folds, count=count, runner=runner)
    )
    table = pd.DataFrame({"matched_auc" if nested.matching else "auc": null}).rename_axis("permutation")
    if not len(null):
        return None, table
    observed = _evidence(nested.intake.cohort, nested.held_out.first_repeat(), runner.seed)
    return permutation_p(observed, null), table


def find_panel(
    intake: Intake, search: PanelSearch, permutations: int, runner: Runner, *, include_nuisances: bool
) -> PanelResult:
    cohort = intake.cohort
    outer = OuterFolds.of(cohort.people, runner.outer_folds, runner.outer_repeats)
    costs = search.costs
    count = len(cohort.features.names)
    budgets = budget_steps(costs, count, cohort.always, search.genetic.max_features or count) if costs else []
    procedure = _Procedure(search, include_nuisances, budgets)

    def fit_all(job: Job) -> tuple[Selection, list[list[int]], LogisticModel, float, pd.DataFrame]:
        design, selection, distiller = procedure.select(cohort, runner.seed, job)
        return (
            selection,
            search.within(budgets, design, selection, runner.seed, job),
            distiller.model(selection.panel),
            *stand_ins(design, selection, runner.seed, job),
        )

    evaluation = Evaluation(
        cohort, procedure.panel_and_rivals, outer.deal(cohort.people, runner.seed), runner.seed
    )
    final, held_out = runner.run_beside(evaluation, fit_all)
    selection, front, fitted, search_score, stand_in_table = final
    nested = Nested(intake, held_out)
    p, null = _permutation_test(nested, procedure, outer.folds, permutations, runner)
    finding = nested.finding(p)
    panels = held_out.notes
    in_folds = np.bincount(np.concatenate(panels), minlength=count) / len(panels)
    subgroups = {name: subgroup_table(held_out, intake, name) for name in described(intake)}
    return PanelResult(
        _report=report.parts,
        **nested.search_fields(search, fitted, finding),
        **_risk_tables(held_out),
        search_score=search_score,
        has_signal=finding == Finding.SIGNAL,
        permutation_p=p,
        coefficients=fitted.table(),
        history=selection.runs.history_table(),
        by_size=_size_table(nested, fitted.panel),
        baselines=_baseline_table(nested),
        subgroups=pd.concat(subgroups, names=["column"]) if subgroups else pd.DataFrame(),
        misclassified=misclassified_out_of_fold(intake, held_out, held_out.scores[ABOVE_CUTOFF]),
        stability=stability_table(cohort.features.names, selection, in_folds),
        stand_ins=stand_in_table,
        permutations=null,
        cost=costs.total(selection.panel) if costs else None,
        front=front_table(nested, costs, budgets, front) if costs else pd.DataFrame(),
        settings=search_settings(search, outer, runner.seed) | {"include_nuisances": include_nuisances},
        _held_out=held_out,
    )
