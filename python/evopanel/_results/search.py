"""What the results of both panel searches hold."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from evopanel._results import model_file
from evopanel._results.base import Result
from evopanel._results.model import Model
from evopanel._validation.areas import Estimate


@dataclass(repr=False, eq=False)
class SearchResult(Result):
    panel: list[str]
    auc: Estimate
    """Nested: the whole procedure was repeated inside outer folds."""
    matched_auc: Estimate | None
    """The same between cases and controls who are alike in the `adjust` columns; None without them."""
    verdict: str
    model: Model
    rows: pd.DataFrame
    columns: pd.DataFrame
    settings: dict[str, Any]

    @property
    def _groups(self) -> str:
        return self.model._contents.labels.contrast()

    def _files(self) -> dict[str, str]:
        return super()._files() | {"model.json": model_file.to_text(self.model._contents)}

    def _summary(self) -> dict[str, Any]:
        return {
            "panel": self.panel,
            "auc": asdict(self.auc),
            "matched_auc": self.matched_auc and asdict(self.matched_auc),
            "verdict": self.verdict,
            "rows": self.rows["rows"].to_dict(),
            "settings": self.settings,
        }
