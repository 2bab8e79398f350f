"""OPLS for one response, and the two-level form of Falahati et al. (2016), on plain matrices.

The table is never deflated: each component is a few products with it. Responses are columns of a matrix, so
that a thousand permutations cost a few matrix products.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np

from evopanel._arguments import Floats, Integers, listing, whole_number
from evopanel._cohort.design import standardise
from evopanel._cohort.people import CASE, CONTROL, People
from evopanel._estimators.folds import Dealing, Plan, Split

FOLDS = 7
_MOST_ORTHOGONAL = 9
_LEAST_GAIN = 0.01
_SCALINGS = {"unit": 1.0, "pareto": 0.5, "none": 0.0}


def _dots(a: Floats, b: Floats) -> Floats:
    return np.einsum("ij,ij->j", a, b)  # type: ignore[no-any-return]


def _over(values: Floats, divisors: Floats, floor: float | Floats = 0.0) -> Floats:
    """A quotient that is zero where the divisor has vanished."""
    return values / np.where(divisors > floor, divisors, np.inf)


@dataclass(frozen=True)
class Component:
    """A column for each response. `rotation` gives the scores straight from the scaled table."""

    weights: Floats
    rotation: Floats
    scores: Floats
    loadings: Floats

    @classmethod
    def of(cls, x: Floats, weights: Floats, rotation: Floats) -> Self:
        scores = x @ rotation
        return cls(weights, rotation, scores, _over(x.T @ scores, _dots(scores, scores)))

    def y_loading(self, responses: Floats) -> Floats:
        return _over(_dots(responses, self.scores), _dots(self.scores, self.scores))


def components(x: Floats, responses: Floats) -> Iterator[tuple[Component, list[Component]]]:
    """The predictive component with no orthogonal one, then with one, and so on. Spent ones are zero."""
    weights = x.T @ responses
    weights = _over(weights, np.sqrt(_dots(weights, weights)))
    main, others = Component.of(x, weights, weights), []  # type: Component, list[Component]
    while True:
        yield main, others
        rest = main.loadings - weights * _dots(weights, main.loadings)
        rest = _over(rest, np.sqrt(_dots(rest, rest)), 1e-8)
        new = Component.of(x, rest, rest - sum(one.rotation * _dots(one.loadings, rest) for one in others))
        main, others = (
            Component.of(x, weights, main.rotation - new.rotation * _dots(new.loadings, weights)),
            [*others, new],
        )


def inner_folds(people: People, seed: int, repeats: int = 1) -> list[Split]:
    """Seven stratified folds of people, or fewer for a class of under seven."""
    folds = max(2, min(FOLDS, people.count(CASE), people.count(CONTROL)))
    return Plan(Dealing(folds, repeats)).splits(people, seed)


@dataclass(frozen=True)
class Recipe:
    n_orthogonal: int | None = None
    """None chooses by Q2."""
    scaling: str = "unit"
    scale_once: bool = False
    """Whether folds keep the centring and scaling of all rows, as in ropls."""

    def __post_init__(self) -> None:
        if self.n_orthogonal is not None:
            whole_number("n_orthogonal", self.n_orthogonal, 0, 100)
        if self.scaling not in _SCALINGS:
            raise ValueError(f"scaling must be one of {listing(_SCALINGS)}, not {self.scaling!r}.")

    def scaled(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """The scaled table, its means, and the factors that scaled it; 0 for a constant column."""
        columns, means, spreads = standardise(x)
        factors = _over(
            np.ones(len(means)),
            (spreads * np.sqrt(len(x) / (len(x) - 1))) ** _SCALINGS[self.scaling] * (spreads > 0),
        )
        columns *= spreads * factors
        return columns, means, factors

    def _errors(self, x: Floats, responses: Floats, split: Split) -> Iterator[Floats]:
        """The held-out sum of squared errors for each count of orthogonal components."""
        train, test = split
        if self.scale_once:
            x, responses = self.scaled(x)[0], responses - responses.mean(axis=0)
            training, held_out, level = x[train], x[test], 0.0
        else:
            training, means, factors = self.scaled(x[train])
            held_out, level = (x[test] - means) * factors, responses[train].mean(axis=0)
        centred = responses[train] - level
        for main, _ in components(training, centred):
            errors = held_out @ main.rotation * main.y_loading(centred) + level - responses[test]
            yield _dots(errors, errors)

    def choose(self, x: Floats, responses: Floats, splits: list[Split]) -> tuple[Integers, Floats, Floats]:
        """Each response's count of orthogonal components, and its R2Y and Q2 on `splits`.

        Unless the count is fixed, a component is kept while it adds 0.01 to both. That Q2 has helped to
        choose the count, so it is a little optimistic.
        """
        centred = responses - responses.mean(axis=0)
        total, tested = (
            _dots(centred, centred),
            sum(_dots(centred[test], centred[test]) for _, test in splits),
        )
        folds = zip(*(self._errors(x, responses, split) for split in splits), strict=True)
        most = (
            min(_MOST_ORTHOGONAL, x.shape[1] - 1, len(x) - 2)
            if self.n_orthogonal is None
            else self.n_orthogonal
        )
        counts, figures = np.zeros(len(total), int), np.full((2, len(total)), -np.inf)
        for number, (main, _), errors in zip(
            range(most + 1), components(self.scaled(x)[0], centred), folds, strict=False
        ):
            now = np.array(
                [main.y_loading(centred) * _dots(centred, main.scores) / total, 1 - sum(errors) / tested]
            )
            gains = ((now - figures).min(axis=0) >= _LEAST_GAIN) & (counts >= number - 1)
            kept = gains | (self.n_orthogonal is not None)
            if not kept.any():
                break
            counts[kept], figures[:, kept] = number, now[:, kept]
        return counts, figures[0], figures[1]

    def fit(self, x: Floats, people: People, seed: int, splits: list[Split] | None = None) -> "Opls":
        y, number = people.is_case.astype(float)[:, None], self.n_orthogonal
        if number is None:
            choosable = x.shape[1] > 1 and min(people.count(CASE), people.count(CONTROL)) > 1
            number = int(self.choose(x, y, splits or inner_folds(people, seed))[0][0]) if choosable else 0
        scaled, means, factors = self.scaled(x)
        main, others = next(islice(components(scaled, y - y.mean()), number, None))
        others = [one for one in others if one.weights.any()]
        return Opls(
            means,
            factors,
            float(y.mean()),
            float(main.y_loading(y - y.mean())[0]),
            main,
            others,
            float((scaled**2).sum()),
        )


@dataclass(frozen=True)
class Opls:
    means: Floats
    factors: Floats
    level: float
    """The share of cases."""
    y_loading: float
    main: Component
    orthogonal: list[Component]
    total_squares: float

    @property
    def slopes(self) -> Floats:
        return self.main.rotation[:, 0] * self.factors * self.y_loading

    def predict(self, x: Floats) -> Floats:
        """On the 0/1 scale of the label. It is no probability."""
        return self.level + np.einsum("ij,j->i", x - self.means, self.slopes)  # type: ignore[no-any-return]

    def stacked(self, part: str) -> Floats:
        """One part of every component, the predictive one first."""
        return np.hstack([getattr(one, part) for one in (self.main, *self.orthogonal)])

    @property
    def explained(self) -> Floats:
        """Each component's share of the scaled table's sum of squares."""
        scores, loadings = self.stacked("scores"), self.stacked("loadings")
        return _dots(scores, scores) * _dots(loadings, loadings) / (self.total_squares or 1.0)

    @property
    def vip(self) -> Floats:
        """As in ropls: from the weights without orthogonal components, and from the loadings with them."""
        source = self.main.loadings if self.orthogonal else self.main.weights
        return np.abs(_over(source, np.sqrt(_dots(source, source) / len(source)))[:, 0])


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
        return float(recipe.choose(model.inputs(x), people.is_case.astype(float)[:, None], splits)[2][0])


def check_count(model: Opls, wanted: int | None, what: str) -> None:
    if wanted is not None and len(model.orthogonal) < wanted:
        raise ValueError(
            f"{wanted} orthogonal components are asked for, but {what} can support only "
            f"{len(model.orthogonal)}."
        )


def q2_by_repeat(predictions: Floats, y: Floats, rows: Integers) -> Floats:
    """The Q2 of each pass through the rows. `predictions` are the held-out ones of `rows`, in order."""
    order = np.argsort(rows, kind="stable")
    repeats = np.empty(len(rows), int)
    repeats[order] = np.arange(len(rows)) - np.searchsorted(rows[order], rows[order])
    # Splits that test some rows more often than others have no passes, and count as one.
    repeats *= np.ptp(np.bincount(repeats)) == 0
    return 1 - np.bincount(repeats, (predictions - y[rows]) ** 2) / np.bincount(
        repeats, (y[rows] - y.mean()) ** 2
    )
