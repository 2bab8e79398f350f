"""A panel's training columns, as its risk model will see them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from evopanel._preprocessing.design import Design
from evopanel._preprocessing.imputation import ConstantFill, RegressionFill
from evopanel._preprocessing.pipeline import Preparation
from evopanel._preprocessing.risk_design import RiskDesign, ridge_factors
from evopanel._utils.arguments import Floats
from evopanel._utils.arrays import standardise


def training_values(design: Design, panel: Sequence[int]) -> tuple[Floats, Floats]:
    """The panel's features and the nuisances, in the modelled rows."""
    cohort, rows = design.cohort, design.people.modelled
    return cohort.features.select(panel).take(rows).values, cohort.nuisances.values[rows]


@dataclass(frozen=True)
class PreparedPanel:
    design: RiskDesign
    panel: list[int]
    unfilled: Preparation
    with_gaps: Floats
    fill: RegressionFill

    @classmethod
    def of(cls, design: RiskDesign, panel: list[int]) -> Self:
        unfilled = design.preparation.replacing(ConstantFill).select(panel)
        with_gaps = unfilled.apply(*training_values(design, panel))
        return cls(design, panel, unfilled, with_gaps, RegressionFill.learn(with_gaps))

    def first(self, count: int) -> Self:
        """A smaller panel, for which nothing need be learned again."""
        unfilled = self.unfilled.select(range(count))
        width = int(unfilled.features.bounds[-1])
        fill = self.fill.select(list(range(width)))
        return type(self)(self.design, self.panel[:count], unfilled, self.with_gaps[:, :width], fill)

    @property
    def preparation(self) -> Preparation:
        return Preparation(self.unfilled.features, self.unfilled.nuisances, (*self.unfilled.steps, self.fill))

    @cached_property
    def columns(self) -> Floats:
        """One that is constant, or explained by the nuisances, is zero."""
        varies = self.design.spreads[self.design.columns_of(self.panel)] > 0
        return self.fill.apply(self.with_gaps, self.design.nuisance_terms) * varies

    @cached_property
    def ridge_factors(self) -> Floats:
        return ridge_factors(
            self.design.scales[self.design.columns_of(self.panel)], standardise(self.columns)[2]
        )
