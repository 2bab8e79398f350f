"""What a user asks of `find_panel`, apart from the search."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class PanelOptions:
    include_nuisances: bool
    permutations: int
    horizon: float | None

    def settings(self, *, has_times: bool) -> dict[str, Any]:
        horizon = {"horizon": self.horizon} if has_times else {}
        return {"include_nuisances": self.include_nuisances, **horizon}
