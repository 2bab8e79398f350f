"""What the searches for the single fittest panel share."""

from abc import abstractmethod

import numpy as np

from evopanel._data.splits import Plan, plan_for
from evopanel._parallel.jobs import Job
from evopanel._preprocessing.design import Design
from evopanel._search.genetic import CoreMethod, Runs
from evopanel._search.imitation import Target, imitate
from evopanel._search.search import PanelSearch, Selection


def _in_order_of_use(design: Design, panel: list[int]) -> list[int]:
    """A panel's features in the order in which they build up its model."""
    columns, given = design.columns_of(panel), design.given_columns
    ridges = np.r_[design.penalties[columns], np.ones(given.shape[1])]
    own = design.outcome.fit(np.c_[design.standardised[:, columns], given], ridges).slopes[: len(columns)]
    slopes = np.zeros(design.standardised.shape[1])
    slopes[columns] = own
    target = Target(slopes, design.standardised[:, columns] @ own, shrinkage=1.0)
    return imitate(design, target, [at for at in panel if at not in design.always], len(panel))


class FittestPanel(PanelSearch):
    @abstractmethod
    def _in_core(self, design: Design, seed: int) -> CoreMethod: ...

    def _plan(self, design: Design, seed: int) -> Plan:
        # Only on the same folds can one run's panel be called fitter than another's.
        return Plan([plan_for(self.cv, design.people, seed, 1).splits(design.people, seed)])

    def _runs(self, design: Design, plan: Plan, seed: int, job: Job) -> Runs:
        return self.genetic.run(
            self._in_core(design, seed),
            design,
            plan,
            seed,
            job,
            candidates=[self._candidates(design)],
            costs=self.costs,
            score=self._own_score(design, plan, seed, job),
        )

    def select(self, design: Design, seed: int, job: Job) -> Selection:
        plan = self._plan(design, seed)
        runs = self._runs(design, plan, seed, job)
        return Selection(_in_order_of_use(design, runs.panels[runs.fittest]), runs, plan)
