"""The three OPLS models of Falahati et al. (2016), on shared folds and in a transfer group."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evopanel._analyses.common.demographics import demographics
from evopanel._analyses.common.misclassified import misclassified, misclassified_out_of_fold
from evopanel._analyses.common.nested import Nested
from evopanel._analyses.common.runner import Runner
from evopanel._analyses.opls import report
from evopanel._analyses.opls.permutation import permutation_test
from evopanel._analyses.opls.result import OplsResult
from evopanel._analyses.opls.transfer import FollowUp, transfer_row
from evopanel._analyses.opls.trends import measure_tables
from evopanel._analyses.opls.variants import Fitted, Layout
from evopanel._data.cohort import Cohort
from evopanel._data.diagnosis import Diagnosis, case_rows
from evopanel._data.outcome import UNMODELLED
from evopanel._data.people import People
from evopanel._data.variables import Variables
from evopanel._intake.intake import Intake
from evopanel._models.opls.fit import FOLDS, inner_folds, mean_and_sd_of
from evopanel._saved_model.model import Model
from evopanel._utils.arguments import Floats
from evopanel._validation.binary.risk import rates, roc_table
from evopanel._validation.evaluator import Evaluation, OuterFolds

__all__ = ["Layout", "run_opls"]


def _model_row(nested: Nested, fitted: Fitted) -> dict[str, Any]:
    held_out = nested.held_out
    (x, people) = fitted.rows
    model = fitted.hierarchy
    scores = held_out.scores[fitted.kind]
    is_case = case_rows(held_out)
    q2, q2_sd = mean_and_sd_of(fitted.q2(held_out))
    called = scores > fitted.layout.cutoff
    measures = rates(called, is_case)
    return {
        "r2x": model.r2x,
        "r2y": fitted.r2y,
        "q2": q2,
        "q2_sd": q2_sd,
        "q2_top_only": fitted.recipe.top_only_q2(model, x, people, inner_folds(people, fitted.seed)),
        "accuracy": (called == is_case).mean(),
        "sensitivity": measures["sensitivity"],
        "specificity": measures["specificity"],
        **nested.auc_row(fitted.kind),
        "n_orthogonal": ", ".join(f"{name} {count}" for name, count in model.counts.items()),
    }


def _stacked(tables: dict[Any, pd.DataFrame], *names: str) -> pd.DataFrame:
    return pd.concat(tables, names=list(names)) if tables else pd.DataFrame()


def _transfer_tables(
    intake: Intake, frame: pd.DataFrame, statuses: dict[str, Floats], models: dict[str, Model]
) -> dict[str, Any]:
    """The saved models make the predictions, and are compared on the rows that none of them refuses."""
    predictions = {kind: model.predict(frame) for kind, model in models.items() if len(frame)}
    scored = np.all([predicted["score"].notna() for predicted in predictions.values()], axis=0)
    rows = {}
    wrong = {}
    schema = intake.cohort.nuisances.schema
    nuisances = Variables(schema, schema.parse(frame)[0])
    for kind, predicted in predictions.items():
        scores = np.where(scored, predicted["score"], np.nan)
        cutoff = models[kind].cutoff
        for time, status in statuses.items():
            rows[kind, time] = transfer_row(scores, cutoff, status, nuisances)
            known = np.isfinite(status + scores)
            if not rows[kind, time]["note"]:
                wrong[kind, time] = misclassified(
                    intake, frame[known], People.of(Diagnosis.of(status[known])), scores[known] > cutoff
                )
    return {
        "transfer": pd.DataFrame.from_dict(rows, orient="index").rename_axis(["model", "time"])
        if rows
        else pd.DataFrame(),
        "transfer_scores": _stacked(
            {kind: table.loc[:, "score":].rename_axis("row") for kind, table in predictions.items()},
            "model",
        ),
        "transfer_misclassified": _stacked(wrong, "model", "time"),
    }


def _within_blocks(intake: Intake, layout: Layout) -> tuple[Intake, Layout]:
    """Leaves out the features that are in no block, and the rows that have none of the others."""
    used = sorted(at for own in layout.blocks.values() for at in own)
    place = {at: new for new, at in enumerate(used)}
    features = intake.cohort.features.select(used)
    narrowed = replace(intake, cohort=Cohort(features, intake.cohort.nuisances, intake.cohort.people))
    blocks = {name: [place[at] for at in own] for name, own in layout.blocks.items()}
    return narrowed.without(
        np.isfinite(features.values).sum(axis=1) == 0, "no measurement in any block"
    ), replace(layout, blocks=blocks)


def _with_transfer(intake: Intake, frame: pd.DataFrame) -> Intake:
    """For the figures alone: the transfer rows that have every nuisance, in no class and no reference."""
    cohort = intake.cohort
    frame = frame.iloc[np.flatnonzero(np.isfinite(cohort.nuisances.schema.parse(frame)[0]).all(axis=1))]
    if frame.empty:
        return intake
    features, nuisances = (
        Variables(own.schema, np.vstack([own.values, own.schema.parse(frame)[0]]))
        for own in (cohort.features, cohort.nuisances)
    )
    people = People.of(
        Diagnosis.of(np.r_[cohort.people.strata, np.full(len(frame), UNMODELLED)]),
        np.r_[cohort.people.subjects, -1 - np.arange(len(frame))],
        np.r_[cohort.people.reference, np.zeros(len(frame), bool)],
    )
    return replace(intake, cohort=Cohort(features, nuisances, people), table=pd.concat([intake.table, frame]))


def run_opls(
    intake: Intake, layout: Layout, follow_up: FollowUp, runner: Runner, permutations: int = 20
) -> OplsResult:
    intake, layout = _within_blocks(intake, layout)
    cohort = intake.cohort
    frame, dropped = follow_up.rows(intake)
    statuses = follow_up.statuses(intake, frame)
    fitted = layout.models(cohort, runner.seed)
    for one in fitted.values():
        one.recipe.check(one.hierarchy)

    outer = OuterFolds.of(
        cohort.people, FOLDS if runner.outer_folds is None else runner.outer_folds, runner.outer_repeats
    )
    evaluation = Evaluation(cohort, layout.learn, outer.deal(cohort.people, runner.seed), runner.seed)
    nested = Nested(intake, evaluation.gather(runner.run("Validating", evaluation.tasks)))
    held_out = nested.held_out
    models = {
        kind: Model._of(
            one.linear,
            intake,
            has_signal=nested.finding(name=kind).beats_chance,
            accuracy=nested.area(kind).estimate(),
        )
        for kind, one in fitted.items()
    }
    table = pd.DataFrame.from_dict(
        {kind: _model_row(nested, one) for kind, one in fitted.items()}, orient="index"
    ).rename_axis("model")
    main = list(fitted)[-1]
    auc = nested.area(main).estimate()
    matched = nested.matched(main)
    means, trends = measure_tables(
        fitted[main].design, (cohort.features.schema.parse(frame)[0], cohort.nuisances.schema.parse(frame)[0])
    )
    test = permutation_test(fitted[main], nested, outer.folds, permutations, runner)
    finding = nested.finding(name=main)
    verdict = nested.verdict(finding, main, f"{main} model")
    if table["q2"][main] <= 0:
        verdict += (
            " Its Q2 is not above 0, so trust the order of its scores and not their size."
            if finding.beats_chance
            else " Its Q2 shows that its scores predict nothing."
        )
    return OplsResult(
        _report=report.parts,
        comparison=table,
        auc=auc,
        matched_auc=matched,
        verdict=verdict,
        models=models,
        importance=_stacked({kind: one.importance() for kind, one in fitted.items()}, "model"),
        scores=_stacked({kind: one.scores(intake.table.index) for kind, one in fitted.items()}, "model"),
        roc=_stacked(
            {kind: roc_table(held_out.scores[kind], case_rows(held_out)) for kind in fitted}, "model"
        ),
        permutation_test=test,
        permutations=test.shuffles if test else pd.DataFrame(),
        misclassified=_stacked(
            {
                kind: misclassified_out_of_fold(intake, held_out, held_out.scores[kind] - layout.cutoff)
                for kind in fitted
            },
            "model",
        ),
        **_transfer_tables(intake, frame, statuses, models),
        transfer_rows={"people": len(frame), **dropped},
        demographics=demographics(intake, frame if len(frame) else None),
        group_means=means,
        trends=trends,
        rows=intake.rows,
        columns=intake.columns.copy(),
        settings={
            "block_sizes": {name: len(own) for name, own in layout.blocks.items()},
            "n_orthogonal": layout.lower.n_orthogonal,
            "top_n_orthogonal": layout.top.n_orthogonal,
            "n_permutations": permutations,
            "lost_as_stable": follow_up.lost_as_stable,
            "cutoff": layout.cutoff,
            "outer_folds": outer.folds,
            "outer_repeats": outer.repeats,
            "random_state": runner.seed,
        },
        _intake=_with_transfer(intake, frame),
    )
