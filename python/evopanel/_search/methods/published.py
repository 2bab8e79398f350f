"""The genetic algorithm of Johnson et al. (2014), with the paper's fitness."""

from evopanel._data.splits import Plan, plan_for
from evopanel._preprocessing.design import Design
from evopanel._search.genetic import CoreMethod, PlainRuns
from evopanel._search.methods.fittest import FittestPanel


class Published(FittestPanel):
    name = "published"

    def sees_model_columns(self, *, for_risks: bool) -> bool:
        return False

    def _in_core(self, design: Design, seed: int) -> CoreMethod:
        return PlainRuns(self.genetic.n_runs)

    def _plan(self, design: Design, seed: int) -> Plan:
        return plan_for(self.cv, design.people, seed, self.genetic.n_runs)

    def describe(self, score: str) -> str:
        return f"{self.genetic.describe()} It {self._goal(score)}{self._size_limit()}"
