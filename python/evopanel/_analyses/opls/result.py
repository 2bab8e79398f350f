"""The result of `Study.opls`."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from evopanel._help import explained
from evopanel._models.opls.permutation import PermutationTest
from evopanel._output.html import Overview
from evopanel._plots import opls as plots
from evopanel._plots.performance import roc
from evopanel._results import wording
from evopanel._results.base import Result
from evopanel._results.feature_views import FeatureViews
from evopanel._saved_model import format as model_file
from evopanel._saved_model.model import Model
from evopanel._stats.intervals import Estimate
from evopanel._utils.arguments import whole_number

if TYPE_CHECKING:
    from evopanel._plots.chart import Chart


@explained
@dataclass(repr=False, eq=False, kw_only=True)
class OplsResult(Result, FeatureViews):
    """The models and tables of Falahati et al. (2016). `Study.opls` returns them.

    `auc`, `matched_auc`, `verdict` and `model` are those of the detrended model or, without `adjust`, of the
    uncorrected one. That is fixed in advance, since the best of three would look too good.

    Attributes
    ----------
    auc, matched_auc, verdict, doubts, model
    models : dict of Model
        The uncorrected, covariate and detrended models.
    comparison : DataFrame
        Each model's R2, Q2, rates and AUC.
    importance : DataFrame
        Each feature's VIP, loadings and coefficient.
    scores : DataFrame
        Each training row's scores and distance to the model.
    permutation_test : object or None
        The main model's `r2y` and `q2`, and their p-values `r2y_p` and `q2_p`. None without shuffles.
    transfer : DataFrame
        The rates and AUC in the transfer group, at each time.
    transfer_scores : DataFrame
        The score of each person in that group.
    transfer_misclassified : DataFrame
        How those who are classified wrongly there differ from the others.
    transfer_rows : dict
        How many of that group were scored, and how many left out.
    group_means : DataFrame
        Each feature's mean and SD, by group.
    trends : DataFrame
        Each feature's slope on each numeric nuisance, before and after detrending.
    roc, permutations, misclassified, demographics, rows, columns, settings, tables

    Examples
    --------
    >>> import evopanel as ep
    >>> csf = ep.datasets.load_csf()
    >>> markers = ["tau", "VEGF", "IL_7"]
    >>> study = ep.Study(csf, "Class", "Impaired", "Control", adjust="age", features=markers)
    >>> result = study.opls(n_permutations=0, random_state=0)
    >>> list(result.models)
    ['uncorrected', 'covariate', 'detrended']
    """

    _command = "opls"

    comparison: pd.DataFrame
    auc: Estimate
    matched_auc: Estimate | None
    verdict: str
    models: dict[str, Model]
    importance: pd.DataFrame
    scores: pd.DataFrame
    roc: pd.DataFrame
    permutation_test: PermutationTest | None
    permutations: pd.DataFrame
    misclassified: pd.DataFrame
    transfer: pd.DataFrame
    transfer_scores: pd.DataFrame
    transfer_misclassified: pd.DataFrame
    transfer_rows: dict[str, int]
    demographics: pd.DataFrame
    group_means: pd.DataFrame
    trends: pd.DataFrame
    rows: pd.DataFrame
    columns: pd.DataFrame
    settings: dict[str, Any]

    @property
    def model(self) -> Model:
        return list(self.models.values())[-1]

    @property
    def _main(self) -> str:
        return list(self.models)[-1]

    def _of_model(self, table: pd.DataFrame, model: str | None) -> pd.DataFrame:
        return table.loc[[wording.one_of("model", model, list(self.models), self._main)]].droplevel("model")

    def _block(self, block: str | None) -> tuple[str, str]:
        """The block, by default the first, and the title that tells it from any others."""
        blocks = list(self.settings["block_sizes"])
        block = wording.one_of("block", block, blocks, blocks[0])
        return block, block if len(blocks) > 1 else ""

    def _why_no_test(self) -> str:
        if self.settings["n_permutations"]:
            return "the groups barely overlap in the nuisances, so few people could swap labels"
        return "n_permutations was 0"

    def _leading_features(self) -> list[str]:
        return self._of_model(self.importance, None).index.tolist()

    def plot_scores(self, block: str | None = None, model: str | None = None) -> "Chart":
        """The training rows' scores in one block.

        Parameters
        ----------
        block, model

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        block, title = self._block(block)
        table = self._of_model(self.scores, model).loc[[block]].reset_index(drop=True)
        return plots.scores(table, table, self._group_labels(), title)

    def plot_s(self, block: str | None = None, model: str | None = None) -> "Chart":
        """Each feature's covariance and correlation with its block's predictive score.

        Parameters
        ----------
        block, model

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        (block, title) = self._block(block)
        table = self._of_model(self.importance, model)
        return plots.s_plot(self._display.table(table[table["block"] == block]), title)

    def plot_vip(self, most: int = 20, model: str | None = None) -> "Chart":
        """The features of highest VIP, each within its own block.

        Parameters
        ----------
        most, model

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        table = self._display.table(self._of_model(self.importance, model))
        if table["block"].nunique() > 1:
            table = table.set_axis([f"{name} ({block})" for name, block in table["block"].items()])
        return plots.vip(table["vip"], whole_number("most", most, 1))

    def plot_permutations(self) -> "Chart":
        """The main model's R2Y and Q2 with shuffled labels, and with the true ones.

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        if self.permutation_test is None:
            raise ValueError(f"There is no permutation test: {self._why_no_test()}.")
        return self.permutation_test.plot()

    def plot_roc(self) -> "Chart":
        """Each model's ROC curve, from held-out scores.

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        aucs = self.comparison["auc"]
        return roc(
            {
                f"{kind.capitalize()}: AUC {aucs[kind]:.2f}": self._of_model(self.roc, kind)
                for kind in self.models
            }
        )

    def _files(self) -> dict[str, str]:
        texts = {
            f"models/{kind}.json": model_file.to_text(one._contents) for kind, one in self.models.items()
        }
        return super()._files() | texts | {"model.json": texts[f"models/{self._main}.json"]}

    def _summary(self) -> dict[str, Any]:
        test = self.permutation_test
        return {
            "models": self.comparison.to_dict("index"),
            "auc": asdict(self.auc),
            "matched_auc": self.matched_auc and asdict(self.matched_auc),
            "permutation_p": test and {"r2y": test.r2y_p, "q2": test.q2_p},
            "verdict": self.verdict,
            "rows": self.rows["rows"].to_dict(),
            "transfer_rows": self.transfer_rows,
            "settings": self.settings,
        }

    def _overview(self) -> Overview:
        facts = {
            str(kind).capitalize(): ", ".join(
                f"{name} {row[name.lower()]:.3f}"
                for name in ("R2Y", "Q2", "accuracy", "sensitivity", "specificity", "AUC")
            )
            + (f", matched AUC {row['matched_auc']:.3f}" if self.matched_auc else "")
            for kind, row in self.comparison.iterrows()
        }
        main = self._main
        if test := self.permutation_test:
            outcome = wording.permutation_p(test.q2_p, len(test.shuffles))
            facts["Permutation test"] = f"for the {main} Q2, {outcome}"
        if len(self.transfer_scores):
            scores = self.transfer_scores["score"][main]
            facts["Transfer"] = (
                f"{(scores > self.model.cutoff).sum()} of {scores.count()} scored people look like cases to "
                f"the {main} model"
            )
        facts |= wording.count_fact(self.rows) | wording.left_out_fact(self.rows)
        return Overview(f"OPLS: {self._intake.labels.contrast}", self.verdict, facts)
