"""No search at all: the panel is the features in `always`."""

import numpy as np

from evopanel._data.splits import Plan, StratifiedFolds
from evopanel._parallel.jobs import Job
from evopanel._preprocessing.design import Design
from evopanel._search.genetic import Runs
from evopanel._search.search import PanelSearch, Selection


class Fixed(PanelSearch):
    name = "fixed"
    has_generations = False

    def select(self, design: Design, seed: int, job: Job) -> Selection:
        panel = list(design.always)
        history = np.array([[len(panel), np.nan, np.nan, np.nan]])
        return Selection(panel, Runs([panel], [1], history), Plan(StratifiedFolds()))

    def describe(self, score: str) -> str:
        return "The panel was fixed in advance, and no feature was selected."
