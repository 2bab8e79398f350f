"""Finds a panel, and measures the whole procedure on people it has not seen."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evopanel._analyses.common.demographics import described
from evopanel._analyses.common.misclassified import misclassified_out_of_fold
from evopanel._analyses.common.nested import Nested, search_settings
from evopanel._analyses.common.runner import Runner
from evopanel._analyses.common.shuffles import under_shuffles
from evopanel._analyses.panel import report
from evopanel._analyses.panel.comparisons import Sizes, baseline_table
from evopanel._analyses.panel.cost_front import front_table
from evopanel._analyses.panel.doubts import panel_doubts
from evopanel._analyses.panel.follow_up.nested import NestedFollowUp
from evopanel._analyses.panel.follow_up.run import survival_result
from evopanel._analyses.panel.options import PanelOptions
from evopanel._analyses.panel.procedure import PanelProcedure
from evopanel._analyses.panel.result import PanelResult
from evopanel._analyses.panel.rivals import fit_rival, rival_benefits, rival_table
from evopanel._analyses.panel.sites import SitesLeftOut, gaps_by_site
from evopanel._analyses.panel.stability import stability_table, stand_ins
from evopanel._data.cohort import Cohort
from evopanel._data.diagnosis import case_rows
from evopanel._intake.intake import Intake
from evopanel._models.risk import RiskModel
from evopanel._parallel.jobs import Job
from evopanel._results.wording import new_site_verdict, wrong_slope, wrong_spread
from evopanel._search.budgets import budget_steps
from evopanel._search.search import PanelSearch, Selection
from evopanel._stats.tests import permutation_p
from evopanel._validation.binary.risk import allowing_for_cutoffs, risk_tables
from evopanel._validation.binary.zones import zone_table
from evopanel._validation.evaluator import (
    ABOVE_CUTOFF,
    PANEL,
    Evaluation,
    HeldOut,
    OuterFolds,
)
from evopanel._validation.sites import NewSite, area
from evopanel._validation.subgroups import subgroup_table
from evopanel._validation.verdict import Finding


def _risk_tables(held_out: HeldOut, model: RiskModel, options: PanelOptions) -> dict[str, Any]:
    log_odds, margins = held_out.scores[PANEL], held_out.scores[ABOVE_CUTOFF]
    tables = risk_tables(log_odds, margins > 0, held_out)
    cutoffs = (log_odds - margins)[np.unique(held_out.folds, return_index=True)[1]]
    return tables | {
        "rates": allowing_for_cutoffs(tables["rates"], log_odds, cutoffs, case_rows(held_out)),
        "decision_curve": tables["decision_curve"].assign(**rival_benefits(held_out, list(options.rivals))),
        "zones": zone_table(held_out, model.zone_cutoffs, options.prevalence),
    }


def _with_rivals(
    held_out: HeldOut,
    rivals: dict[str, Cohort],
    procedure: PanelProcedure,
    evaluation: Evaluation,
    runner: Runner,
) -> HeldOut:
    """Their scores on the same folds join the panel's."""
    scores = dict(held_out.scores)
    for number, (name, cohort) in enumerate(rivals.items(), 1):
        cohort = replace(cohort, people=held_out.people)
        own = Evaluation(cohort, partial(fit_rival, procedure, name), evaluation.repeats, runner.seed)
        scores |= own.gather(runner.run(f"Fitting rival {number}", own.tasks)).scores
    return replace(held_out, scores=scores)


def _nested(intake: Intake, held_out: HeldOut) -> Nested:
    return (NestedFollowUp if intake.labels.time else Nested)(intake, held_out)


def _evidence(intake: Intake, cohort: Cohort, held_out: HeldOut, seed: int) -> float:
    return _nested(replace(intake, cohort=cohort), held_out).evidence[1]


def _permutation_test(
    nested: Nested, procedure: PanelProcedure, folds: int, count: int, runner: Runner
) -> tuple[float | None, pd.DataFrame]:
    # Tasks may travel to a cluster, and need none of the table.
    measure = partial(_evidence, replace(nested.intake, table=pd.DataFrame(), others=pd.DataFrame()))
    null = np.array(
        under_shuffles(nested, procedure.panel_alone, measure, folds=folds, count=count, runner=runner)
    )
    name, observed = replace(nested, held_out=nested.held_out.first_repeat()).evidence
    table = pd.DataFrame({name: null}).rename_axis("permutation")
    return permutation_p(observed, null) if len(null) else None, table


def find_panel(intake: Intake, search: PanelSearch, options: PanelOptions, runner: Runner) -> PanelResult:
    cohort = intake.cohort.with_horizon(options.horizon)
    intake = replace(intake, cohort=cohort)
    search.check(cohort)
    outer = OuterFolds.of(cohort.people, runner.outer_folds, runner.outer_repeats)
    costs = search.costs
    count = len(cohort.features.names)
    budgets = []
    if costs and not cohort.is_fixed:
        budgets = budget_steps(costs, count, cohort.always, search.genetic.max_features or count)
    procedure = PanelProcedure(search, options.include_nuisances, options.demands, budgets)

    def fit_all(job: Job) -> tuple[Selection, list[list[int]], RiskModel, float, pd.DataFrame]:
        design, selection, distiller = procedure.select(cohort, runner.seed, job)
        return (
            selection,
            search.within(budgets, design, selection, runner.seed, job),
            distiller.final_model(selection.panel, options.demands),
            *stand_ins(design, selection, runner.seed, job),
        )

    evaluation = Evaluation(
        cohort, procedure.panel_and_baselines, outer.deal(cohort.people, runner.seed), runner.seed
    )
    final, held_out = runner.run_beside(evaluation, fit_all)
    selection, front, fitted, search_score, stand_in_table = final
    held_out = _with_rivals(held_out, options.rivals, procedure, evaluation, runner)
    sites = SitesLeftOut.of(intake, procedure.panel_alone, runner)
    new_site = NewSite.of(list(sites.held_out.values()), area) if intake.site else None
    nested = _nested(intake, held_out)
    p, null = _permutation_test(nested, procedure, outer.folds, options.permutations, runner)
    finding = nested.finding(p)
    panels = held_out.notes
    in_folds = np.bincount(np.concatenate(panels), minlength=count) / len(panels)
    subgroups = {name: subgroup_table(held_out, intake, name) for name in described(intake)}
    sizes = Sizes.of(nested, fitted.panel)
    site_gaps = gaps_by_site(intake, fitted.panel, sites.people)
    risks = _risk_tables(held_out.in_two_groups, fitted, options)
    slope = wrong_slope(risks["calibration_measures"]) if finding == Finding.SIGNAL else None
    fields = dict(
        **nested.search_fields(search, fitted, finding, slope),
        **risks,
        doubts=panel_doubts(intake, fitted.panel, site_gaps),
        search_score=search_score,
        has_signal=finding == Finding.SIGNAL,
        permutation_p=p,
        coefficients=fitted.table(),
        history=selection.runs.history_table(),
        by_size=sizes.table,
        baselines=baseline_table(nested),
        subgroups=pd.concat(subgroups, names=["column"]) if subgroups else pd.DataFrame(),
        stability=stability_table(cohort.features.names, selection, in_folds),
        stand_ins=stand_in_table,
        permutations=null,
        cost=costs.total(selection.panel) if costs else None,
        front=front_table(nested, costs, budgets, front) if costs and budgets else pd.DataFrame(),
        settings=search_settings(search, outer, runner.seed)
        | options.settings(has_times=bool(intake.labels.time)),
        rivals=rival_table(nested, list(options.rivals)),
        sites=sites.table(),
        site_gaps=site_gaps,
        new_site_auc=new_site and new_site.estimate,
        site_tau=new_site and new_site.tau,
        _rival_columns={name: rival.features.names for name, rival in options.rivals.items()},
        _held_out=held_out,
    )
    if slope:
        fields["verdict"] += " " + wrong_spread(slope)
    if finding == Finding.SIGNAL and sizes.fewer_would_do:
        fields["verdict"] += " " + sizes.fewer_would_do
        fields["_smaller_size"] = sizes.fewest
    if new_site:
        fields["verdict"] += " " + new_site_verdict(new_site, fields["sites"].rename(index=intake.shown_site))
    if isinstance(nested, NestedFollowUp):
        return survival_result(nested, fitted, sites, fields)
    misclassified = misclassified_out_of_fold(intake, held_out, held_out.scores[ABOVE_CUTOFF])
    return PanelResult(_report=report.parts, misclassified=misclassified, **fields)
