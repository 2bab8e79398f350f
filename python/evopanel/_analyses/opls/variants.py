"""The uncorrected, covariate and detrended OPLS models of one set of training rows."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from evopanel._analyses.common.predictors import starting_points
from evopanel._data.cohort import Cohort
from evopanel._data.diagnosis import case_rows
from evopanel._data.people import People
from evopanel._data.variables import Schema, Variables
from evopanel._models.opls.diagnostics import Outliers, importance
from evopanel._models.opls.fit import Recipe, explained_share, q2_by_repeat
from evopanel._models.opls.hierarchy import Hierarchy, HierarchyRecipe
from evopanel._models.panel import OplsModel
from evopanel._parallel.jobs import Job
from evopanel._preprocessing.design import Design
from evopanel._utils.arguments import Floats
from evopanel._validation.evaluator import HeldOut, Learned


@dataclass(frozen=True)
class Layout:
    """Blocks of features, by position, and how each level is fitted."""

    blocks: dict[str, list[int]]
    lower: Recipe
    top: Recipe
    cutoff: float

    def models(self, training: Cohort, seed: int) -> dict[str, "Fitted"]:
        kinds = ["uncorrected", *(["covariate", "detrended"] if training.nuisances.names else [])]
        return {kind: Fitted(self, kind, training, seed) for kind in kinds}

    def learn(self, training: Cohort, seed: int, _: Job) -> Learned:
        predictors = {kind: fitted.predict for kind, fitted in self.models(training, seed).items()}
        return Learned({**predictors, **starting_points(Design(training))})


@dataclass(frozen=True)
class Fitted:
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
        classified = self.training.people.modelled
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
    def linear(self) -> OplsModel:
        width = self.rows[0].shape[1]
        return OplsModel(
            preparation=self.design.preparation,
            intercept=float(self.hierarchy.predict(np.zeros((1, width)))[0]),
            slopes=self.hierarchy.slopes(width),
            nuisance_slopes=np.zeros(0),
            cutoff=self.layout.cutoff,
        )

    def predict(self, features: Floats, nuisances: Floats) -> Floats:
        return self.linear.output(*self._arranged(features, nuisances))

    @property
    def r2y(self) -> float:
        x, people = self.rows
        return explained_share(self.hierarchy.predict(x), people.outcome.response)

    def q2(self, held_out: HeldOut) -> Floats:
        """One for each repeat of the outer folds."""
        places = held_out.people.modelled.cumsum()[held_out.rows] - 1
        return q2_by_repeat(held_out.scores[self.kind], case_rows(self.rows[1]).astype(float), places)

    def importance(self) -> pd.DataFrame:
        labels = np.array(self.design.preparation.features.labels())
        x = self.rows[0]
        model = self.hierarchy
        tables = [
            importance(model.lower[block], x[:, own], labels[own].tolist()).assign(block=block)
            for block, own in model.blocks.items()
        ]
        if model.covariates:
            top = importance(model.top, model.inputs(x), [*model.blocks, *labels[model.covariates]])
            tables.append(top[len(model.blocks) :].assign(block="top"))
        order = [*chain(*model.blocks.values()), *model.covariates]
        slopes = self.linear.slopes[order]
        table = pd.concat(tables).assign(coefficient=slopes, per_sd=slopes * x[:, order].std(axis=0, ddof=1))
        return table.sort_values("vip", ascending=False, kind="stable")

    def scores(self, index: pd.Index) -> pd.DataFrame:
        x, people = self.rows
        tables = {
            block: Outliers(self.hierarchy.lower[block], x[:, own]).table(x[:, own])
            for block, own in self.hierarchy.blocks.items()
        }
        rows = index[self.training.people.modelled].rename("row")
        return pd.concat(
            {block: table.assign(group=people.group_names).set_axis(rows) for block, table in tables.items()},
            names=["block"],
        )
