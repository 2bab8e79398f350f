"""The protocol and tables of Johnson et al. (2014)."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from evopanel._analyses.common.nested import Nested, search_settings
from evopanel._analyses.common.predictors import named, starting_points
from evopanel._analyses.common.runner import Runner
from evopanel._analyses.replication import report
from evopanel._analyses.replication.result import ReplicationResult
from evopanel._analyses.replication.univariate import univariate_table
from evopanel._data.cohort import Cohort
from evopanel._data.splits import StratifiedFolds
from evopanel._intake.intake import Intake
from evopanel._models.risk import RiskModel
from evopanel._models.stepwise import path_table, stepwise_path
from evopanel._models.wald import WaldModel
from evopanel._parallel.jobs import Job
from evopanel._preprocessing.design import Design
from evopanel._search.distillation import Distiller
from evopanel._search.fitness import score_positions
from evopanel._search.search import PanelSearch, Selection
from evopanel._stats.tests import paired_t_test, permutation_p, summarise, t_test
from evopanel._utils.arguments import Floats
from evopanel._utils.seeds import Stream, derived_seed
from evopanel._validation.evaluator import PANEL, Evaluation, Learned, OuterFolds

_RANDOM_PANELS = 100
_PENALTIES = (0.001, 0.0025, 0.005, 0.01, 0.02, 0.05)
_RUNS_PER_PENALTY = 10
# Stepwise models are scored up to this size, or that of the largest genetic panel.
_LARGEST_STEPWISE = 40


@dataclass(frozen=True)
class _Protocol:
    """The paper's steps on one set of rows. All Monte Carlo AUCs share their splits."""

    design: Design
    search: PanelSearch
    splits: int
    seed: int
    job: Job

    def monte_carlo(self, panels: list[list[int]]) -> Floats:
        # Every fold of a five-fold deal is a stratified 80/20 split.
        return score_positions(
            self.design,
            panels,
            derived_seed(self.seed, Stream.MONTE_CARLO_SPLITS),
            self.job,
            StratifiedFolds(5, -(-self.splits // 5)),
        )

    def runs(self) -> tuple[Selection, Floats]:
        selection = self.search.select(self.design, self.seed, self.job)
        return selection, self.monte_carlo(selection.runs.panels)

    def names(self, panel: list[int]) -> list[str]:
        return [self.design.cohort.features.names[at] for at in panel]

    def risk_model(self, panel: list[int], selection: Selection) -> tuple[RiskModel, Distiller]:
        """The paper's own model is too extreme to read risks from, so this one is saved and validated."""
        distiller = Distiller.after(selection, self.design, self.seed, self.job, include_nuisances=True)
        return distiller.final_model(panel), distiller


def _learn(search: PanelSearch, splits: int, training: Cohort, seed: int, job: Job) -> Learned:
    protocol = _Protocol(search.design(training), search, splits, seed, job)
    selection, aucs = protocol.runs()
    panel = selection.runs.panels[aucs.argmax()]
    model, distiller = protocol.risk_model(panel, selection)
    return Learned(named(PANEL, model, panel) | starting_points(distiller.design, distiller))


def _redundancy(protocol: _Protocol, frequencies: Floats) -> pd.DataFrame:
    """The three most frequent features together, their pairs, and every feature alone."""
    candidates = protocol.design.candidates
    top = sorted(candidates, key=lambda at: -frequencies[at])[:3]
    panels = [list(part) for size in (3, 2) for part in combinations(top, size)] + [[at] for at in candidates]
    table = pd.DataFrame({"features": map(protocol.names, panels), "size": map(len, panels)})
    table["monte_carlo_auc"] = protocol.monte_carlo(panels)
    return table.sort_values(["size", "monte_carlo_auc"], ascending=False, kind="stable", ignore_index=True)


def _against_random(protocol: _Protocol, sizes: Floats, aucs: Floats) -> pd.DataFrame:
    design = protocol.design
    rows = {}
    random = np.random.default_rng(derived_seed(protocol.seed, Stream.RANDOM_PANELS))
    for size in np.unique(sizes).astype(int):
        draws = (
            random.choice(design.candidates, size - len(design.always), replace=False)
            for _ in range(_RANDOM_PANELS)
        )
        found = aucs[sizes == size]
        drawn = protocol.monte_carlo([[*design.always, *draw] for draw in draws])
        rows[size] = {
            "runs": len(found),
            "genetic_auc": found.mean(),
            "random_auc": drawn.mean(),
            "welch_p": t_test(summarise(found), summarise(drawn), welch=True)[1],
            "rank_p": permutation_p(found.mean(), drawn),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("size")


def _against_stepwise(
    protocol: _Protocol, genetic: dict[int, list[int]], stepwise: dict[int, list[int]]
) -> pd.DataFrame:
    sizes = [size for size in sorted(genetic) if size in stepwise]
    table = pd.DataFrame(index=pd.Index(sizes, name="size"))
    for name, panels in {"genetic": genetic, "stepwise": stepwise}.items():
        table[f"{name}_features"] = pd.Series(
            {size: protocol.names(panels[size]) for size in sizes}, dtype=object
        )
        table[f"{name}_auc"] = protocol.monte_carlo([panels[size] for size in sizes])
    return table.assign(difference=table["genetic_auc"] - table["stepwise_auc"])


def _sweep_row(protocol: _Protocol, penalty: float, job: Job) -> dict[str, float]:
    search = protocol.search
    genetic = replace(
        search.genetic,
        feature_penalty=penalty,
        rho=None,
        n_runs=min(search.genetic.n_runs, _RUNS_PER_PENALTY),
    )
    selection, aucs = replace(protocol, search=replace(search, genetic=genetic), job=job).runs()
    runs = selection.runs
    return {
        "feature_penalty": penalty,
        "rho": penalty * len(protocol.design.candidates),
        "mean_size": float(np.mean([len(panel) for panel in runs.panels])),
        "search_score": runs.scores.mean(),
        "monte_carlo_auc": aucs.mean(),
    }


def _paper_tables(protocol: _Protocol) -> tuple[RiskModel, dict[str, object]]:
    """The best run's model, and the fields of the result that need no outer folds."""
    design, names = protocol.design, protocol.design.cohort.features.names
    selection, aucs = protocol.runs()
    runs = selection.runs
    table = runs.table(names).assign(monte_carlo_auc=aucs)
    frequencies = runs.frequencies(len(names))
    genetic = {len(runs.panels[run]): runs.panels[run] for run in np.argsort(-aucs, kind="stable")[::-1]}
    path, chosen, direction = stepwise_path(design, "auto", max(genetic), lambda: protocol.job.report(0))
    stepwise = {len(step.panel): step.panel for step in path}
    comparison = _against_stepwise(protocol, genetic, stepwise)
    panels = {"genetic, best": runs.panels[aucs.argmax()], "stepwise, lowest AIC": path[chosen].panel}
    for extent, size in {"smallest": min(genetic), "largest": max(genetic)}.items():
        panels |= {f"genetic, {extent}": genetic[size]} | (
            {f"stepwise, {extent}": stepwise[size]} if size in stepwise else {}
        )
    models = {name: WaldModel.by_maximum_likelihood(design, panel) for name, panel in panels.items()}
    scored = [step.panel for step in path if len(step.panel) <= max(_LARGEST_STEPWISE, *genetic)]
    stepwise_aucs = pd.Series(protocol.monte_carlo(scored), [len(panel) for panel in scored])
    steps = path_table(path, chosen, names)
    return protocol.risk_model(panels["genetic, best"], selection)[0], {
        "monte_carlo_auc": float(aucs.max()),
        "runs": table.sort_values("size", kind="stable"),
        "history": runs.history_table(),
        "frequencies": pd.Series(frequencies, pd.Index(names, name="feature"), name="frequency").sort_values(
            ascending=False, kind="stable"
        ),
        "redundancy": _redundancy(protocol, frequencies),
        "against_random": _against_random(protocol, table["size"].to_numpy(), aucs),
        "stepwise": steps.assign(monte_carlo_auc=steps["size"].map(stepwise_aucs)),
        "stepwise_direction": direction,
        "against_stepwise": comparison,
        "stepwise_p": paired_t_test(comparison["difference"].to_numpy())[1],
        "wald": pd.concat(
            {name: model.table().assign(firth=model.firth) for name, model in models.items()}, names=["model"]
        ),
        "equations": {name: model.equation() for name, model in models.items()},
    }


def replicate_search(intake: Intake, search: PanelSearch, splits: int, runner: Runner) -> ReplicationResult:
    cohort = intake.cohort
    outer = OuterFolds.of(cohort.people, runner.outer_folds, runner.outer_repeats, most_repeats=2)
    protocol = _Protocol(search.design(cohort), search, splits, runner.seed, Job(1))
    evaluation = Evaluation(
        cohort, partial(_learn, search, splits), outer.deal(cohort.people, runner.seed), runner.seed
    )
    (fitted, tables), held_out = runner.run_beside(
        evaluation, lambda job: _paper_tables(replace(protocol, job=job))
    )
    sweep = runner.run(
        "Sweeping the penalty", [partial(_sweep_row, protocol, penalty) for penalty in _PENALTIES]
    )
    nested = Nested(intake, held_out)
    return ReplicationResult(
        _report=report.parts,
        **nested.search_fields(search, fitted, nested.finding()),
        univariate=univariate_table(cohort),
        penalty_sweep=pd.DataFrame(sweep),
        settings=search_settings(search, outer, runner.seed) | {"n_splits": splits},
        **tables,  # type: ignore[arg-type]
    )
