"""The two-level OPLS of Falahati et al. (2016): a model for each block, and one of their scores."""

from dataclasses import dataclass, replace

import numpy as np

from evopanel._data.diagnosis import case_rows
from evopanel._data.people import People
from evopanel._data.splits import Split
from evopanel._models.opls.fit import Opls, Recipe, check_count
from evopanel._utils.arguments import Floats


@dataclass(frozen=True)
class Hierarchy:
    """An OPLS for each block of columns, whose predictive scores join the covariates in a top OPLS."""

    blocks: dict[str, list[int]]
    covariates: list[int]
    lower: dict[str, Opls]
    top: Opls

    def slopes(self, width: int) -> Floats:
        """Both levels are linear, so each column has one overall slope."""
        slopes = np.zeros(width)
        for (name, columns), slope in zip(self.blocks.items(), self.top.slopes, strict=False):
            slopes[columns] = slope * self.lower[name].slopes
        slopes[self.covariates] = self.top.slopes[len(self.blocks) :]
        return slopes

    def inputs(self, x: Floats) -> Floats:
        return _top_inputs(self.lower, self.blocks, self.covariates, x)

    def predict(self, x: Floats) -> Floats:
        return self.top.predict(self.inputs(x))

    @property
    def counts(self) -> dict[str, int]:
        """The orthogonal components of each block, and of the top."""
        return {name: len(model.orthogonal) for name, model in [*self.lower.items(), ("top", self.top)]}

    @property
    def r2x(self) -> float:
        """The share of all the blocks' sum of squares that their models explain."""
        totals = [model.total_squares for model in self.lower.values()]
        return float(
            np.dot([model.explained.sum() for model in self.lower.values()], totals) / (sum(totals) or 1.0)
        )


def _top_inputs(
    lower: dict[str, Opls], blocks: dict[str, list[int]], covariates: list[int], x: Floats
) -> Floats:
    # A block's prediction is its predictive score in other units, and the top model rescales its inputs.
    return np.column_stack(
        [*(lower[name].predict(x[:, columns]) for name, columns in blocks.items()), x[:, covariates]]
    )


@dataclass(frozen=True)
class HierarchyRecipe:
    blocks: dict[str, list[int]]
    covariates: list[int]
    lower: Recipe
    top: Recipe

    def fit(self, x: Floats, people: People, seed: int) -> Hierarchy:
        lower = {name: self.lower.fit(x[:, columns], people, seed) for name, columns in self.blocks.items()}
        top = self.top.fit(_top_inputs(lower, self.blocks, self.covariates, x), people, seed)
        return Hierarchy(self.blocks, self.covariates, lower, top)

    def check(self, model: Hierarchy) -> None:
        for name, block in model.lower.items():
            check_count(block, self.lower.n_orthogonal, f"block {name!r}")
        check_count(model.top, self.top.n_orthogonal, "the top model")

    def top_only_q2(self, model: Hierarchy, x: Floats, people: People, splits: list[Split]) -> float:
        """The paper's shortcut: only the top is cross-validated, on scores that have seen every label."""
        recipe = replace(self.top, n_orthogonal=len(model.top.orthogonal), scale_once=True)
        return float(recipe.choose(model.inputs(x), case_rows(people).astype(float)[:, None], splits)[2][0])
