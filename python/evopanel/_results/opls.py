"""The result of `Study.opls`."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from evopanel._report.page import Page, Section
from evopanel._results import model_file, wording
from evopanel._results.base import Result
from evopanel._results.model import Model
from evopanel._validation.areas import Estimate


@dataclass(repr=False, eq=False)
class OplsResult(Result):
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

    def _files(self) -> dict[str, str]:
        models = {f"models/{kind}.json": model for kind, model in self.models.items()} | {
            "model.json": self.model
        }
        return super()._files() | {
            name: model_file.to_text(model._contents) for name, model in models.items()
        }

    def _summary(self) -> dict[str, Any]:
        return {
            "models": self.comparison.to_dict("index"),
            "auc": asdict(self.auc),
            "matched_auc": self.matched_auc and asdict(self.matched_auc),
            "verdict": self.verdict,
            "rows": self.rows["rows"].to_dict(),
            "transfer_rows": self.transfer_rows,
            "settings": self.settings,
        }

    def _page(self) -> Page:
        facts = {
            str(kind).capitalize(): ", ".join(
                f"{name} {row[name.lower()]:.3f}"
                for name in ("R2Y", "Q2", "accuracy", "sensitivity", "specificity", "AUC")
            )
            for kind, row in self.comparison.iterrows()
        }
        main = list(self.models)[-1]
        if len(self.transfer_scores):
            scores = self.transfer_scores["score"][main]
            facts["Transfer"] = (
                f"{(scores > self.model.cutoff).sum()} of {scores.count()} scored people look like cases to "
                f"the {main} model"
            )
        facts |= wording.count_fact(self.rows) | wording.left_out_fact(self.rows)
        sections = [
            Section(
                "The models",
                "Q2 refits both levels in every fold. The top-only Q2 is the paper's shortcut, and is "
                "optimistic. A score is not a probability.",
                self.comparison,
            ),
            *[Section("Transfer", "A score above the cut-off predicts progression.", self.transfer)]
            * bool(len(self.transfer)),
            *[Section("Who is misclassified", wording.MISCLASSIFIED, self.misclassified)]
            * bool(len(self.misclassified)),
            Section(
                f"The most important measures in the {main} model",
                table=self.importance.loc[[main]].droplevel("model").head(20),
            ),
            Section("The groups", table=self.demographics),
            *wording.account_sections(self.rows, self.columns),
        ]
        return Page(f"OPLS: {self.model._contents.labels.contrast()}", self.verdict, facts, sections)
