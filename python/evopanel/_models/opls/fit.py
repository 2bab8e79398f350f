"""OPLS for one response, on plain matrices.

The table is never deflated: each component is a few products with it. Responses are columns of a matrix, so
that a thousand permutations cost a few matrix products.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Self

import numpy as np

from evopanel._data.diagnosis import case_rows
from evopanel._data.people import People
from evopanel._data.splits import Plan, Split, StratifiedFolds
from evopanel._utils.arguments import Floats, Integers, listing, whole_number
from evopanel._utils.arrays import spans, standardise

FOLDS = 7
_MOST_ORTHOGONAL = 9
_LEAST_GAIN = 0.01
_COLUMNS_AT_ONCE = 16
_SCALINGS = {"unit": 1.0, "pareto": 0.5, "none": 0.0}


def _dots(a: Floats, b: Floats) -> Floats:
    return np.einsum("ij,ij->j", a, b)


def _over(values: Floats, divisors: Floats, floor: float | Floats = 0.0) -> Floats:
    """A quotient that is zero where the divisor has vanished."""
    return values / np.where(divisors > floor, divisors, np.inf)


@dataclass(frozen=True)
class _Training:
    """The training rows of several folds, each centred and scaled on its own, without a copy of the table.

    Each array has a column for each fold and response, or one for all.
    """

    x: Floats
    roots: Floats | float = 1.0
    """The square root of how often a fold trains on each row."""
    means: Floats | float = 0.0
    factors: Floats | float = 1.0

    def project(self, rotation: Floats) -> Floats:
        """The scores of all rows, held out or not."""
        scaled = self.factors * rotation
        scores: Floats = self.x @ scaled
        scores -= _dots(np.broadcast_to(self.means, scaled.shape), scaled)
        return scores

    def pull(self, scores: Floats) -> Floats:
        """The product of the transposed training rows with centred scores."""
        # Centred scores sum to zero, so the columns' means drop out.
        pulled: Floats = self.x.T @ (self.roots * scores)
        pulled *= self.factors
        return pulled


@dataclass(frozen=True)
class Component:
    """A column for each response. `rotation` gives the scores straight from the scaled table."""

    weights: Floats
    rotation: Floats
    scores: Floats
    loadings: Floats

    @classmethod
    def of(cls, x: _Training, weights: Floats, rotation: Floats) -> Self:
        scores = x.project(rotation)
        scores *= x.roots
        return cls(weights, rotation, scores, _over(x.pull(scores), _dots(scores, scores)))

    def y_loading(self, responses: Floats) -> Floats:
        return _over(_dots(responses, self.scores), _dots(self.scores, self.scores))


def components(x: _Training, responses: Floats) -> Iterator[tuple[Component, list[Component]]]:
    """The predictive component with no orthogonal one, then with one, and so on. Spent ones are zero."""
    weights = x.pull(responses)
    weights = _over(weights, np.sqrt(_dots(weights, weights)))
    main = Component.of(x, weights, weights)
    others: list[Component] = []
    while True:
        yield main, others
        rest = main.loadings - weights * _dots(weights, main.loadings)
        rest = _over(rest, np.sqrt(_dots(rest, rest)), 1e-8)
        new = Component.of(x, rest, rest - sum(one.rotation * _dots(one.loadings, rest) for one in others))
        main = Component.of(x, weights, main.rotation - new.rotation * _dots(new.loadings, weights))
        others = [*others, new]


def inner_folds(people: People, seed: int, repeats: int = 1) -> list[Split]:
    """Seven stratified folds of people, or fewer for a class of under seven."""
    folds = max(2, min(FOLDS, people.fewest))
    return Plan(StratifiedFolds(folds, repeats)).splits(people, seed)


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

    def _errors(self, scaled: Floats, responses: Floats, splits: list[Split]) -> Iterator[Floats]:
        """The held-out sum of squared errors of some folds, for each count of orthogonal components."""
        trained, tested = (
            np.array([np.bincount(split[side], minlength=len(scaled)) for split in splits], float).T
            for side in (0, 1)
        )
        # A lone fold's columns serve all responses by broadcasting.
        spread = partial(np.repeat, repeats=responses.shape[1] if len(splits) > 1 else 1, axis=1)
        training = _Training(scaled, spread(np.sqrt(trained)))
        tiled = np.tile(responses, len(splits))
        if self.scale_once:
            centred = tiled - tiled.mean(axis=0)
        else:
            counts = trained.sum(axis=0)
            means = scaled.T @ trained / counts
            squares = (
                np.vstack([scaled[:, span].T ** 2 @ trained for span in spans(*scaled.shape[::-1])]) / counts
            )
            variances = (squares - means**2) * counts / (counts - 1)
            # What rounding leaves of a column that is constant in a fold is no variance.
            variances[variances < 1e-12 * squares] = 0.0
            # The table is scaled on all rows already; this is the factor from there to the fold's scaling.
            overall = np.einsum("ij,ij->j", scaled, scaled)[:, None] / (len(scaled) - 1)
            factors = _over(overall, variances) ** (_SCALINGS[self.scaling] / 2) * (variances > 0)
            training = replace(training, means=spread(means), factors=spread(factors))
            centred = tiled - ((trained / counts).T @ responses).ravel()
        weighted = training.roots * centred
        tested = spread(tested)
        for main, _ in components(training, weighted):
            errors = training.project(main.rotation) * main.y_loading(weighted) - centred
            yield (
                np.einsum("ij,ij,ij->j", np.broadcast_to(tested, errors.shape), errors, errors)
                .reshape(len(splits), -1)
                .sum(axis=0)
            )

    def choose(
        self, x: Floats, responses: Floats, splits: list[Split], scaled: Floats | None = None
    ) -> tuple[Integers, Floats, Floats]:
        """Each response's count of orthogonal components, and its R2Y and Q2 on `splits`.

        Unless the count is fixed, a component is kept while it adds 0.01 to both. That Q2 has helped to
        choose the count, so it is a little optimistic.
        """
        centred = responses - responses.mean(axis=0)
        total = _dots(centred, centred)
        tested = sum(_dots(centred[test], centred[test]) for _, test in splits)
        # Folds share each pass over the table, as many at a time as the responses leave room for.
        scaled = self.scaled(x)[0] if scaled is None else scaled
        together = max(1, _COLUMNS_AT_ONCE // len(total))
        batches = (splits[start : start + together] for start in range(0, len(splits), together))
        folds = zip(*(self._errors(scaled, responses, batch) for batch in batches), strict=True)
        most = (
            min(_MOST_ORTHOGONAL, x.shape[1] - 1, len(x) - 2)
            if self.n_orthogonal is None
            else self.n_orthogonal
        )
        counts = np.zeros(len(total), int)
        figures = np.full((2, len(total)), -np.inf)
        for number, (main, _), errors in zip(
            range(most + 1), components(_Training(scaled), centred), folds, strict=False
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
        y = case_rows(people).astype(float)[:, None]
        number = self.n_orthogonal
        scaled, means, factors = self.scaled(x)
        if number is None:
            choosable = x.shape[1] > 1 and people.fewest > 1
            number = (
                int(self.choose(x, y, splits or inner_folds(people, seed), scaled)[0][0]) if choosable else 0
            )
        main, others = next(islice(components(_Training(scaled), y - y.mean()), number, None))
        others = [one for one in others if one.weights.any()]
        return Opls(
            means,
            factors,
            float(y.mean()),
            float(main.y_loading(y - y.mean())[0]),
            main,
            others,
            float(_dots(scaled, scaled).sum()),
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


def mean_and_sd_of(q2: Floats) -> tuple[float, float]:
    return float(q2.mean()), float(q2.std(ddof=1)) if len(q2) > 1 else np.nan


def explained_share(fitted: Floats, y: Floats) -> float:
    """R2Y."""
    return float(1 - ((fitted - y) ** 2).mean() / y.var())
