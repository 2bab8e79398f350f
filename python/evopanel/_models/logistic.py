"""The model of a person's risk of being a case."""

from dataclasses import dataclass
from typing import Any, Self

from evopanel._models.risk import RiskModel
from evopanel._preprocessing.risk_design import RiskDesign
from evopanel._utils.arguments import Floats


@dataclass(frozen=True, kw_only=True)
class LogisticModel(RiskModel):
    kind = "logistic"
    ratio_name = "odds_ratio"

    @classmethod
    def _completed(cls, design: RiskDesign, columns: Floats, ridge_factors: Floats, **linear: Any) -> Self:
        return cls(**linear)

    def log_odds(self, features: Floats, nuisances: Floats) -> Floats:
        return self.linear(features, nuisances)

    def _output_formulas(self, terms: list[str]) -> dict[str, str]:
        return {self.output_name: "1 / (1 + exp(-t))"}
