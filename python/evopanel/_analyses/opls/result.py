"""The result of `Study.opls`."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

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


@dataclass(repr=False, eq=False, kw_only=True)
class OplsResult(Result, FeatureViews):
    """The models and tables of Falahati et al. (2016). docs/opls.md explains them.

    `auc`, `matched_auc`, `verdict` and `model` are those of the detrended model or, without `adjust`, of the
    uncorrected one. That is fixed in advance, since the best of three would look too good.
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
    """That of the main model; None if there were no shuffles."""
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
        """The training rows' scores in one block. By default, the first block of the main model."""
        block, title = self._block(block)
        table = self._of_model(self.scores, model).loc[[block]].reset_index(drop=True)
        return plots.scores(table, table, self._group_labels(), title)

    def plot_s(self, block: str | None = None, model: str | None = None) -> "Chart":
        """Each feature's covariance and correlation with its block's predictive score."""
        (block, title) = self._block(block)
        table = self._of_model(self.importance, model)
        return plots.s_plot(table[table["block"] == block], title)

    def plot_vip(self, most: int = 20, model: str | None = None) -> "Chart":
        """The features of highest VIP, each within its own block."""
        table = self._of_model(self.importance, model)
        if table["block"].nunique() > 1:
            table = table.set_axis([f"{name} ({block})" for name, block in table["block"].items()])
        return plots.vip(table["vip"], whole_number("most", most, 1))

    def plot_permutations(self) -> "Chart":
        """The main model's R2Y and Q2 with shuffled labels, and with the true ones."""
        if self.permutation_test is None:
            raise ValueError(f"There is no permutation test: {self._why_no_test()}.")
        return self.permutation_test.plot()

    def plot_roc(self) -> "Chart":
        """Each model's ROC curve, from held-out scores."""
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
        return Overview(f"OPLS: {self._intake.labels.contrast()}", self.verdict, facts)
