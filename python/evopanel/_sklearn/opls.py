"""OPLS discriminant analysis as scikit-learn classifiers."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from evopanel._data.diagnosis import case_rows
from evopanel._data.feature_groups import Groups, feature_blocks
from evopanel._data.splits import Split
from evopanel._help import explained
from evopanel._models.opls.diagnostics import Outliers, component_names, held_out_distances, importance
from evopanel._models.opls.fit import Recipe, check_count
from evopanel._models.opls.hierarchy import HierarchyRecipe
from evopanel._models.opls.permutation import PermutationTest
from evopanel._plots import opls as plots
from evopanel._preprocessing.design import Design
from evopanel._sklearn.base import Roles
from evopanel._sklearn.opls_base import OplsClassifier
from evopanel._utils.arguments import ColumnKeys, whole_number
from evopanel._utils.frames import find_columns
from evopanel._utils.seeds import Seed, derived_seed, seed_from

if TYPE_CHECKING:
    from evopanel._plots.chart import Chart

# Permutations go in batches of about this many numbers, which bounds the memory.
_BATCH_CELLS = 50_000


@explained
class OPLSDA(OplsClassifier):
    """Orthogonal projections to latent structures, for two classes.

    Parameters
    ----------
    n_orthogonal
    cv : int, splitter, list of (train, test), or "ropls", optional
        The folds of `q2_`; by default seven stratified ones, five times over. Scaling and the choice of
        components are repeated in each. "ropls" gives that package's figure instead: row i is in fold
        i mod 7, and scaling and the choice are made once.
    scaling : {"unit", "pareto", "none"}, default "unit"
        Whether each feature is divided by its SD, by the root of its SD, or by nothing.
    cutoff, subject, random_state

    Attributes
    ----------
    n_orthogonal_ : int
        The number of orthogonal components.
    r2x_, r2x_predictive_, r2y_ : float
        The share of the variance explained: of X, of X by the predictive component, and of the label.
    rmsee_ : float
        The root mean squared error in the training rows.
    q2_, q2_sd_ : float
        Q2, and its SD over the repeats of the folds.
    verdict_ : str
        What Q2 shows, in a sentence.
    vip_, orthogonal_vip_, coef_ : Series
        Each feature's importance, and its slope in its own units beside `intercept_`.
    scores_, loadings_, weights_ : DataFrame
        A column for the predictive component, and one for each orthogonal one.
    y_loading_ : float
        For the standardised label.
    s_plot_ : DataFrame
        Each feature's covariance, in its own units, and correlation with the predictive score.

    Examples
    --------
    >>> import evopanel as ep
    >>> csf = ep.datasets.load_csf()
    >>> model = ep.OPLSDA().fit(csf[["tau", "Ab_42", "VEGF", "Cystatin_C"]], csf["Class"])
    >>> model.vip_.idxmax()
    'tau'
    """

    def __init__(
        self,
        n_orthogonal: int | None = None,
        *,
        cv: Any = None,
        scaling: str = "unit",
        cutoff: float = 0.5,
        subject: str | int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.n_orthogonal = n_orthogonal
        self.cv = cv
        self.scaling = scaling
        self.cutoff = cutoff
        self.subject = subject
        self.random_state = random_state

    def _inputs(self, frame: pd.DataFrame, y: Any) -> tuple[Design, Recipe, list[Split], Any]:
        cohort, classes = Roles.of(frame, None, self.subject).cohort(frame, y, None)
        recipe = Recipe(self.n_orthogonal, self.scaling, self._as_ropls)
        return Design(cohort), recipe, self._splits(cohort.people, self._seed), classes

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the model, and cross-validate it for Q2.

        Parameters
        ----------
        X
        y : array
            Each row's class, of two.

        Returns
        -------
        self
            The fitted estimator.
        """
        frame = self._read_training(X)
        self._seed = seed_from(self.random_state)
        design, recipe, splits, self.classes_ = self._inputs(frame, y)
        x = design.prepared
        label = case_rows(design).astype(float)
        names = design.preparation.features.labels()
        self._model = model = recipe.fit(x, design.people, self._seed, _first_pass(splits, len(x)))
        check_count(model, self.n_orthogonal, f"{x.shape[0]} rows of {x.shape[1]} columns")
        self._describe(recipe, design, splits, self._seed)
        if self._as_ropls:
            self.q2_ = float(recipe.choose(x, label[:, None], splits)[2][0])
        self.n_orthogonal_ = len(model.orthogonal)
        explained = model.explained
        parts = component_names(model)
        self.r2x_, self.r2x_predictive_ = float(explained.sum()), float(explained[0])
        self.rmsee_ = float(np.sqrt((1 - self.r2y_) * label.var() * len(x) / max(1, len(x) - 1 - len(parts))))
        self.y_loading_ = model.y_loading / label.std(ddof=1)
        self.scores_ = pd.DataFrame(model.stacked("scores"), frame.index, parts)
        self.loadings_, self.weights_ = (
            pd.DataFrame(model.stacked(part), names, parts) for part in ("loadings", "weights")
        )
        self.coef_ = pd.Series(model.slopes, names)
        self.intercept_ = float(model.level - model.means @ model.slopes)
        table = importance(model, x, names)
        squares = self.loadings_.iloc[:, 1:] ** 2
        self.vip_, self.s_plot_ = table["vip"], table[["covariance", "correlation"]]
        self.orthogonal_vip_ = (
            (squares / squares.sum()) @ (explained[1:] / (explained[1:].sum() or 1)) * len(names)
        ) ** 0.5
        held_out = None
        if design.people.fewest > 1:
            settled = replace(recipe, n_orthogonal=self.n_orthogonal_)
            held_out = held_out_distances(settled, x, design.people, self._seed)
        self._outliers = Outliers(model, x, held_out)
        return self

    def outliers(self, X: Any) -> pd.DataFrame:
        """Each row's scores, Hotelling's `t2`, and `distance` to the model, with their 95% limits.

        The distance is relative to that of a typical new row, as cross-validation shows it. About a tenth of
        ordinary new rows pass one of the two limits.

        Parameters
        ----------
        X

        Returns
        -------
        DataFrame
            A row for each row of X. `outlier` says whether it passes either limit.
        """
        x = self._prepared(X)
        table = self._outliers.table(x)
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table

    def permutation_test(self, X: Any, y: Any, n_permutations: int = 1000) -> PermutationTest:
        """Repeat the fit, the choice of components and one pass of the folds on shuffled labels.

        Labels move between whole people and, if every fold has both classes, within folds, which thus
        stay as stratified as they were.

        Parameters
        ----------
        X
        y : array
            Each row's class, of two.
        n_permutations : int, default 1000
            The number of shuffles.

        Returns
        -------
        object
            It has `r2y` and `q2`, their p-values `r2y_p` and `q2_p`, the `shuffles`, and `plot()`.
        """
        count = whole_number("n_permutations", n_permutations, 1)
        design, recipe, splits, _ = self._inputs(self._read_new(X), y)
        x = design.prepared
        label = case_rows(design).astype(float)
        splits = _first_pass(splits, len(case_rows(design)))
        random = np.random.default_rng(derived_seed(self._seed))
        strata = np.zeros(len(x), int)
        for fold, (_, test) in enumerate(splits, 1):
            strata[test] = fold
        mixed = all(np.ptp(label[test]) for _, test in splits)
        exchange = design.people.exchanger(strata * mixed)
        responses = np.column_stack([label, *(label[exchange(random)] for _ in range(count))])
        batches = np.array_split(responses, min(count + 1, 1 + max(x.shape) * count // _BATCH_CELLS), axis=1)
        counts, r2y, q2 = np.hstack([recipe.choose(x, batch, splits) for batch in batches])
        correlations = (
            (label - label.mean())
            @ (responses - responses.mean(axis=0))
            / (len(x) * label.std() * responses.std(axis=0))
        )
        fits = {"correlation": correlations, "n_orthogonal": counts.astype(int), "r2y": r2y, "q2": q2}
        return PermutationTest._of(pd.DataFrame(fits))

    def plot_scores(self, X: Any, y: Any) -> "Chart":
        """The scores of some rows, by class.

        Parameters
        ----------
        X
        y : array
            Each row's class, of two.

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        table = self.outliers(X).assign(group=np.where(np.asarray(y) == self.classes_[1], "case", "control"))
        names = dict(zip(("control", "case"), map(str, self.classes_), strict=True))
        return plots.scores(table, self.scores_, names)

    def plot_s(self) -> "Chart":
        """Each feature's covariance and correlation with the predictive score.

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        return plots.s_plot(self.s_plot_)


def _first_pass(splits: list[Split], rows: int) -> list[Split]:
    return splits[: np.searchsorted(np.cumsum([len(test) for _, test in splits]), rows) + 1]


@explained
class HierarchicalOPLSDA(OplsClassifier):
    """An OPLS model for each block of features, and a top model of their predictive scores.

    Parameters
    ----------
    blocks
    covariates : names or positions, optional
        Columns, such as age, that join the blocks' scores in the top model only.
    n_orthogonal, top_n_orthogonal
    cv : int, splitter or list of (train, test), optional
        The folds of `q2_`; by default seven stratified ones, five times over. Scaling and the choice of
        components are repeated in each.
    cutoff, subject, random_state

    Attributes
    ----------
    q2_, q2_sd_ : float
        With both levels refitted in every fold.
    q2_top_only_ : float
        The shortcut of cross-validating only the top, on scores that have seen every label. It is optimistic.
    r2x_, r2y_ : float
        The share of the variance explained, of X and of the label.
    verdict_ : str
        What Q2 shows, in a sentence.
    n_orthogonal_ : dict
        For each block, and for "top".
    coef_, vip_ : Series
        Each column's overall slope, beside `intercept_`; and each feature's VIP within its block.
    scores_, loadings_ : DataFrame
        Those of the top model.

    Examples
    --------
    >>> import evopanel as ep
    >>> csf = ep.datasets.load_csf()
    >>> X, y = csf[["tau", "Ab_42", "VEGF", "IL_7", "age"]], csf["Class"]
    >>> blocks = {"usual": ["tau", "Ab_42"], "other": ["VEGF", "IL_7"]}
    >>> ep.HierarchicalOPLSDA(blocks, covariates="age").fit(X, y).loadings_.index.tolist()
    ['usual', 'other', 'age']
    """

    def __init__(
        self,
        blocks: Groups = None,
        *,
        covariates: ColumnKeys = None,
        n_orthogonal: int | None = None,
        top_n_orthogonal: int | None = None,
        cv: Any = None,
        cutoff: float = 0.5,
        subject: str | int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.blocks = blocks
        self.covariates = covariates
        self.n_orthogonal = n_orthogonal
        self.top_n_orthogonal = top_n_orthogonal
        self.cv = cv
        self.cutoff = cutoff
        self.subject = subject
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit both levels, and cross-validate them for Q2. Columns in no block are ignored.

        Parameters
        ----------
        X
        y : array
            Each row's class, of two.

        Returns
        -------
        self
            The fitted estimator.
        """
        frame = self._read_training(X)
        seed = seed_from(self.random_state)
        roles = Roles.of(frame, None, self.subject)
        covariates = find_columns(frame.columns, self.covariates, "covariates")
        others = [name for name in roles.features if name not in covariates]
        blocks = {
            block: [others[at] for at in own] for block, own in feature_blocks(others, self.blocks).items()
        }
        used = [*(name for own in blocks.values() for name in own), *covariates]
        cohort, self.classes_ = replace(roles, features=used).cohort(frame, y, None)
        design = Design(cohort)
        position = {name: at for at, name in enumerate(used)}
        recipe = HierarchyRecipe(
            {block: design.columns_of([position[name] for name in own]) for block, own in blocks.items()},
            design.columns_of([position[name] for name in covariates]),
            Recipe(self.n_orthogonal),
            Recipe(self.top_n_orthogonal),
        )
        x = design.prepared
        labels = np.array(design.preparation.features.labels())
        splits = self._splits(cohort.people, seed)
        self._model = model = recipe.fit(x, cohort.people, seed)
        recipe.check(model)
        self._describe(recipe, design, splits, seed)
        self.q2_top_only_ = recipe.top_only_q2(model, x, cohort.people, splits)
        self.r2x_ = model.r2x
        self.n_orthogonal_ = model.counts
        parts = component_names(model.top)
        self.coef_ = pd.Series(model.slopes(len(labels)), labels)
        self.intercept_ = float(model.predict(np.zeros((1, len(labels))))[0])
        self.vip_ = pd.concat(
            [pd.Series(model.lower[block].vip, labels[own]) for block, own in model.blocks.items()]
        )
        self.scores_ = pd.DataFrame(model.top.stacked("scores"), frame.index, parts)
        self.loadings_ = pd.DataFrame(
            model.top.stacked("loadings"), [*blocks, *labels[model.covariates]], parts
        )
        return self
