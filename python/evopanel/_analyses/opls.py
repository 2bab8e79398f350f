"""The three OPLS models of Falahati et al. (2016), on shared folds and in a transfer group."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from evopanel._analyses.demographics import demographics, misclassified, misclassified_out_of_fold
from evopanel._analyses.measures_by_group import measure_tables
from evopanel._analyses.nested import Nested, Options, starting_points
from evopanel._analyses.transfer import FollowUp, transfer_row
from evopanel._arguments import Floats
from evopanel._cohort.cohort import Cohort
from evopanel._cohort.design import Design
from evopanel._cohort.intake import Intake
from evopanel._cohort.people import People
from evopanel._cohort.variables import Schema, Variables
from evopanel._estimators.jobs import Job
from evopanel._estimators.model import PanelModel
from evopanel._estimators.opls import FOLDS, Hierarchy, HierarchyRecipe, Recipe, inner_folds, q2_by_repeat
from evopanel._estimators.opls_tables import Outliers, importance
from evopanel._results.model import Model
from evopanel._results.opls import OplsResult
from evopanel._validation.evaluator import Evaluation, Learned, OuterFolds
from evopanel._validation.measures import rates


@dataclass(frozen=True)
class Layout:
    """Blocks of features, by position, and how each level is fitted."""

    blocks: dict[str, list[int]]
    lower: Recipe
    top: Recipe
    cutoff: float

    def models(self, training: Cohort, seed: int) -> dict[str, "_Fitted"]:
        kinds = ["uncorrected", *(["covariate", "detrended"] if training.nuisances.names else [])]
        return {kind: _Fitted(self, kind, training, seed) for kind in kinds}

    def learn(self, training: Cohort, seed: int, _: Job) -> Learned:
        predictors = {kind: fitted.predict for kind, fitted in self.models(training, seed).items()}
        return Learned({**predictors, **starting_points(Design(training))})


@dataclass(frozen=True)
class _Fitted:
    """One of the three models. The covariate model is given the nuisances as further features."""

    layout: Layout
    kind: str
    training: Cohort
    seed: int

    def _arranged(self, features: Floats, nuisances: Floats) -> tuple[Floats, Floats]:
        joined = np.hstack([features, nuisances]) if self.kind == "covariate" else features
        return joined, nuisances if self.kind == "detrended" else nuisances[:, :0]

    @cached_property
    def design(self) -> Design:
        features, nuisances = self.training.features, self.training.nuisances
        if self.kind == "covariate":
            schema = Schema(
                features.names + nuisances.names, features.schema.levels | nuisances.schema.levels
            )
            features = Variables(schema, self._arranged(features.values, nuisances.values)[0])
        return Design(
            Cohort(
                features,
                nuisances if self.kind == "detrended" else nuisances.select([]),
                self.training.people,
            )
        )

    @cached_property
    def rows(self) -> tuple[Floats, People]:
        classified = self.training.people.classified
        return self.design.prepared[classified], self.training.people.take(classified)

    @cached_property
    def recipe(self) -> HierarchyRecipe:
        layout, design = self.layout, self.design
        covariates = design.columns_of(
            range(len(self.training.features.names), len(design.cohort.features.names))
        )
        # One count serves all three models, so a top with fewer inputs takes as many as it can.
        most = len(layout.blocks) + len(covariates) - 1
        spared = (
            self.kind != "covariate"
            and self.training.nuisances.names
            and (layout.top.n_orthogonal or 0) > most
        )
        return HierarchyRecipe(
            {name: design.columns_of(own) for name, own in layout.blocks.items()},
            covariates,
            layout.lower,
            Recipe(most) if spared else layout.top,
        )

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return self.recipe.fit(*self.rows, self.seed)

    @cached_property
    def linear(self) -> PanelModel:
        width = self.rows[0].shape[1]
        coefficients = np.r_[self.hierarchy.predict(np.zeros((1, width))), self.hierarchy.slopes(width)]
        return PanelModel(
            self.design.preparation,
            coefficients,
            np.full(width + 1, np.nan),
            False,
            self.layout.cutoff,
            "opls",
        )

    def predict(self, features: Floats, nuisances: Floats) -> Floats:
        return self.linear.output(*self._arranged(features, nuisances))

    def importance(self) -> pd.DataFrame:
        labels, x, model = np.array(self.design.preparation.features.labels()), self.rows[0], self.hierarchy
        tables = [
            importance(model.lower[block], x[:, own], labels[own].tolist()).assign(block=block)
            for block, own in model.blocks.items()
        ]
        if model.covariates:
            top = importance(model.top, model.inputs(x), [*model.blocks, *labels[model.covariates]])
            tables.append(top[len(model.blocks) :].assign(block="top"))
        order = [*chain(*model.blocks.values()), *model.covariates]
        slopes = self.linear.coefficients[1:][order]
        table = pd.concat(tables).assign(coefficient=slopes, per_sd=slopes * x[:, order].std(axis=0, ddof=1))
        return table.sort_values("vip", ascending=False, kind="stable")

    def scores(self, index: pd.Index) -> pd.DataFrame:
        x, people = self.rows
        tables = {
            block: Outliers(self.hierarchy.lower[block], x[:, own]).table(x[:, own])
            for block, own in self.hierarchy.blocks.items()
        }
        rows = index[self.training.people.classified].rename("row")
        return pd.concat(
            {block: table.assign(group=people.group_names).set_axis(rows) for block, table in tables.items()},
            names=["block"],
        )


def _model_row(nested: Nested, fitted: _Fitted) -> dict[str, Any]:
    held_out, (x, people), model = nested.held_out, fitted.rows, fitted.hierarchy
    scores, is_case = held_out.scores[fitted.kind], held_out.people.is_case[held_out.rows]
    q2 = q2_by_repeat(
        scores, people.is_case.astype(float), held_out.people.classified.cumsum()[held_out.rows] - 1
    )
    called = scores > fitted.layout.cutoff
    measures = rates(called, is_case)
    return {
        "r2x": model.r2x,
        "r2y": 1 - ((model.predict(x) - people.is_case) ** 2).mean() / people.is_case.var(),
        "q2": q2.mean(),
        "q2_sd": q2.std(ddof=1) if len(q2) > 1 else np.nan,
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
) -> dict[str, pd.DataFrame]:
    """The saved models make the predictions, and are compared on the rows that none of them refuses."""
    predictions = {kind: model.predict(frame) for kind, model in models.items() if len(frame)}
    scored = np.all([predicted["score"].notna() for predicted in predictions.values()], axis=0)
    rows, wrong = {}, {}
    for kind, predicted in predictions.items():
        scores, cutoff = np.where(scored, predicted["score"], np.nan), models[kind].cutoff
        for time, status in statuses.items():
            rows[kind, time], known = transfer_row(scores, cutoff, status), np.isfinite(status + scores)
            if not rows[kind, time]["note"]:
                wrong[kind, time] = misclassified(
                    intake, frame[known], People.of(status[known]), scores[known] > cutoff
                )
    return {
        "transfer": pd.DataFrame.from_dict(rows, orient="index").rename_axis(["model", "time"])
        if rows
        else pd.DataFrame(),
        "transfer_scores": _stacked(
            {
                kind: table.drop(columns=intake.subject or []).rename_axis("row")
                for kind, table in predictions.items()
            },
            "model",
        ),
        "transfer_misclassified": _stacked(wrong, "model", "time"),
    }


def _within_blocks(intake: Intake, layout: Layout) -> tuple[Intake, Layout]:
    """Leaves out the features that are in no block, and the rows that have none of the others."""
    used = sorted(at for own in layout.blocks.values() for at in own)
    place, features = {at: new for new, at in enumerate(used)}, intake.cohort.features.select(used)
    narrowed = replace(intake, cohort=Cohort(features, intake.cohort.nuisances, intake.cohort.people))
    blocks = {name: [place[at] for at in own] for name, own in layout.blocks.items()}
    return narrowed.without(
        np.isfinite(features.values).sum(axis=1) == 0, "no measurement in any block"
    ), replace(layout, blocks=blocks)


def run_opls(intake: Intake, layout: Layout, follow_up: FollowUp, options: Options) -> OplsResult:
    intake, layout = _within_blocks(intake, layout)
    cohort = intake.cohort
    frame, dropped = follow_up.rows(intake)
    statuses, fitted = follow_up.statuses(intake, frame), layout.models(cohort, options.seed)
    for one in fitted.values():
        one.recipe.check(one.hierarchy)

    outer = OuterFolds.of(
        cohort.people, FOLDS if options.outer_folds is None else options.outer_folds, options.outer_repeats
    )
    evaluation = Evaluation(cohort, layout.learn, outer, options.seed)
    nested = Nested(intake, evaluation.gather(options.run("Validating", evaluation.tasks)))
    held_out, models = nested.held_out, {kind: Model._of(one.linear, intake) for kind, one in fitted.items()}
    table = pd.DataFrame.from_dict(
        {kind: _model_row(nested, one) for kind, one in fitted.items()}, orient="index"
    ).rename_axis("model")
    main = list(fitted)[-1]
    auc, matched = nested.area(main).estimate(), nested.matched(main)
    means, trends = measure_tables(
        fitted[main].design, (cohort.features.schema.parse(frame)[0], cohort.nuisances.schema.parse(frame)[0])
    )
    return OplsResult(
        comparison=table,
        auc=auc,
        matched_auc=matched,
        verdict=nested.verdict(name=main, what=f"{main} model")[1]
        + " Its Q2 shows that its scores predict nothing." * bool(table["q2"][main] <= 0),
        models=models,
        importance=_stacked({kind: one.importance() for kind, one in fitted.items()}, "model"),
        scores=_stacked({kind: one.scores(intake.table.index) for kind, one in fitted.items()}, "model"),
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
        rows=intake.rows.copy(),
        columns=intake.columns.copy(),
        settings={
            "cutoff": layout.cutoff,
            "outer_folds": outer.folds,
            "outer_repeats": outer.repeats,
            "random_state": options.seed,
        },
    )
