"""The cross-validated AUC of panels that an analysis has made."""

import numpy as np

from evopanel import _core
from evopanel._arguments import Floats
from evopanel._cohort.design import Design
from evopanel._estimators.folds import Dealing, Plan, Split
from evopanel._estimators.jobs import Job


def score_positions(
    design: Design, panels: list[list[int]], seed: int, job: Job, folds: Dealing | list[Split] | None = None
) -> Floats:
    """The mean cross-validated AUC of panels that list the positions of their features."""
    splits = folds if isinstance(folds, list) else Plan(folds or Dealing()).splits(design.people, seed)
    features = np.array([at for panel in panels for at in panel], np.uint32)
    return _core.score_panels(
        design, splits, features, np.array([len(panel) for panel in panels], np.uint32), job
    )
