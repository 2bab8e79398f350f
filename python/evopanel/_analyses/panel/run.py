"""Finds a panel, and measures the whole procedure on people it has not seen."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from evopanel._analyses.common.demographics import described, misclassified_out_of_fold
from evopanel._analyses.common.nested import ALWAYS, NUISANCES, Nested, search_settings, starting_points
from evopanel._analyses.common.runner import Runner
from evopanel._analyses.panel.cost_front import front_predictors, front_table
from evopanel._analyses.panel.result import PanelResult
from evopanel._analyses.panel.stability import stability_table, stand_ins
from evopanel._data.cohort import Cohort
from evopanel._intake.intake import Intake
from evopanel._models.panel import PanelModel, Predictor
from evopanel._parallel.jobs import Job
from evopanel._search import baselines
from evopanel._search.budgets import budget_steps
from evopanel._search.search import PanelSearch, Selection
from evopanel._utils.arguments import Floats
from evopanel._utils.seeds import derived_seed
from evopanel._validation.auc import Area
from evopanel._validation.evaluator import ABOVE_CUTOFF, PANEL, Evaluation, HeldOut, Learned, OuterFolds
from evopanel._validation.overlap_weights import Matching
from evopanel._validation.permutation import shuffled
from evopanel._validation.risk import allowing_for_cutoffs, risk_tables
from evopanel._validation.subgroups import has_subgroups, subgroup_table

_SINGLE, _LASSO, _RIDGE = "best single feature", "lasso of the same size", "all features with a ridge"


def _panel_alone(search: PanelSearch, training: Cohort, seed: int, job: Job) -> Learned:
    design = search.design(training)
    return Learned({PANEL: baselines.refitted(design, search.select(design, seed, job).panel)})


def _panel_and_rivals(
    search: PanelSearch, budgets: list[float], training: Cohort, seed: int, job: Job
) -> Learned:
    design, fixed = search.design(training), len(training.always)
    selection = search.select(design, seed, job)
    panel = selection.panel
    model = PanelModel.fit(design, panel)
    predict = baselines.panel_predictor(model, panel)
    predictors: dict[str, Predictor] = {
        PANEL: predict,
        ABOVE_CUTOFF: lambda features, nuisances: predict(features, nuisances) - logit(model.cutoff),
        _SINGLE: baselines.best_single_feature(design, seed, job),
        _LASSO: baselines.lasso(design, len(panel) - fixed),
        _RIDGE: baselines.ridge(design),
    }
    for size in range(1, len(panel) - fixed):
        predictors[f"size {size}"] = baselines.refitted(design, panel[: fixed + size])
    predictors |= front_predictors(design, budgets, search.within(budgets, design, selection, seed, job))
    return Learned(predictors | starting_points(design), panel)


def _difference(nested: Nested, title: str, first: str, second: str) -> dict[str, float]:
    """Between two models' AUCs, and their matched AUCs, which the nuisances alone cannot raise."""
    weights: dict[str, Floats | None] = {"": None}
    if nested.matching and nested.matching.is_possible and second != NUISANCES:
        weights["matched_"] = nested.matching.weights
    row: dict[str, float] = {}
    for kind, own in weights.items():
        gap, p = Area.of(nested.held_out, first, own).minus(Area.of(nested.held_out, second, own))
        found = {title: gap.value, f"{title}_low": gap.low, f"{title}_high": gap.high, "p": p}
        row |= {kind + name: value for name, value in found.items()}
    return row


def _baseline_table(nested: Nested) -> pd.DataFrame:
    rivals = [name for name in (NUISANCES, ALWAYS, _SINGLE, _LASSO, _RIDGE) if name in nested.held_out.scores]
    rows = {name: nested.auc_row(name) | _difference(nested, "difference", PANEL, name) for name in rivals}
    return pd.DataFrame.from_dict({PANEL: nested.auc_row(PANEL)} | rows, orient="index").rename_axis("model")


def _size_table(nested: Nested, panel: list[str]) -> pd.DataFrame:
    """A fold whose panel is no larger than a size contributes that whole panel."""
    scores, fixed = nested.held_out.scores, len(nested.intake.cohort.always)
    sizes = range(0 if fixed else 1, len(panel) - fixed + 1)
    names = {size: f"size {size}" if size else ALWAYS for size in sizes}
    smaller = {name: scores.get(name, scores[PANEL]) for name in names.values()}
    filled = {name: np.where(np.isnan(own), scores[PANEL], own) for name, own in smaller.items()}
    by_size, rows = replace(nested, held_out=replace(nested.held_out, scores=filled)), {}
    for size, name in names.items():
        gain = _difference(by_size, "gain", name, names[size - 1]) if size - 1 in names else {}
        adds = panel[fixed + size - 1] if size else ", ".join(panel[:fixed])
        rows[size] = {"adds": adds} | by_size.auc_row(name) | gain
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("size")


def _risk_tables(held_out: HeldOut) -> dict[str, Any]:
    log_odds, margins = held_out.scores[PANEL], held_out.scores[ABOVE_CUTOFF]
    tables = risk_tables(log_odds, margins > 0, held_out)
    cutoffs = (log_odds - margins)[np.unique(held_out.folds, return_index=True)[1]]
    return tables | {"rates": allowing_for_cutoffs(tables["rates"], log_odds, cutoffs, held_out.is_case)}


def _permuted_statistic(
    cohort: Cohort, chances: Floats | None, search: PanelSearch, outer: OuterFolds, seed: int, job: Job
) -> float:
    cohort = shuffled(cohort, chances, np.random.default_rng(seed))
    evaluation = Evaluation(cohort, partial(_panel_alone, search), outer, seed)
    held_out = evaluation.gather([task(job) for task in evaluation.tasks])
    weights = None if chances is None else Matching.of(cohort.nuisances, cohort.people).weights
    return Area.of(held_out, PANEL, weights).value


def _permutation_test(
    nested: Nested, search: PanelSearch, folds: int, count: int, runner: Runner
) -> tuple[float | None, pd.DataFrame]:
    """Each permutation gets one repeat of the outer folds, and is compared with the first real repeat."""
    matching, p = nested.matching, None
    if matching and not matching.is_possible:
        count = 0
    task = partial(
        _permuted_statistic,
        nested.intake.cohort,
        matching.chances if matching else None,
        search,
        OuterFolds(folds, 1),
    )
    null = np.array(
        runner.run(
            "Permuting", [partial(task, derived_seed(runner.seed, 2, number)) for number in range(count)]
        )
    )
    if count:
        observed = Area.of(
            nested.held_out.first_repeat(), PANEL, matching.weights if matching else None
        ).value
        p = float((1 + (~(null < observed - 1e-12)).sum()) / (1 + count))
    return p, pd.DataFrame({"matched_auc" if matching else "auc": null}).rename_axis("permutation")


def find_panel(intake: Intake, search: PanelSearch, permutations: int, runner: Runner) -> PanelResult:
    cohort = intake.cohort
    outer = OuterFolds.of(cohort.people, runner.outer_folds, runner.outer_repeats)
    costs, count = search.costs, len(cohort.features.names)
    budgets = budget_steps(costs, count, cohort.always, search.genetic.max_features or count) if costs else []

    def fit_all(job: Job) -> tuple[Selection, list[list[int]], PanelModel, float, pd.DataFrame]:
        design = search.design(cohort)
        selection = search.select(design, runner.seed, job)
        return (
            selection,
            search.within(budgets, design, selection, runner.seed, job),
            PanelModel.fit(design, selection.panel),
            *stand_ins(design, selection, runner.seed, job),
        )

    evaluation = Evaluation(cohort, partial(_panel_and_rivals, search, budgets), outer, runner.seed)
    final, held_out = runner.run_beside(evaluation, fit_all)
    selection, front, fitted, search_score, stand_in_table = final
    nested = Nested(intake, held_out)
    p, null = _permutation_test(nested, search, outer.folds, permutations, runner)
    has_signal, verdict = nested.verdict(p)
    panels = held_out.notes
    in_folds = np.bincount(np.concatenate(panels), minlength=count) / len(panels)
    subgroups = {
        name: subgroup_table(held_out, intake, name)
        for name in described(intake)
        if has_subgroups(intake.table[name])
    }
    return PanelResult(
        **nested.search_fields(fitted),
        **_risk_tables(held_out),
        search_score=search_score,
        verdict=verdict,
        has_signal=has_signal,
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
        settings=search_settings(search, outer, runner.seed),
        _held_out=held_out,
    )
