"""What a user asks of `find_panel`, apart from the search."""

from dataclasses import asdict, dataclass
from typing import Any

from evopanel._data.cohort import Cohort
from evopanel._models.cutoffs import Demands


@dataclass(frozen=True)
class PanelOptions:
    include_nuisances: bool
    permutations: int
    horizon: float | None
    demands: Demands
    prevalence: float | None
    rivals: dict[str, Cohort]

    def settings(self, *, has_times: bool) -> dict[str, Any]:
        return {
            "include_nuisances": self.include_nuisances,
            **({"horizon": self.horizon} if has_times else {}),
            **asdict(self.demands),
            "prevalence": self.prevalence,
        }
