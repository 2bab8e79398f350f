"""The cross-validated AUC of panels that an analysis has made."""

import numpy as np

from evopanel import _core
from evopanel._data.splits import Plan, Split, StratifiedFolds
from evopanel._parallel.jobs import Job
from evopanel._preprocessing.design import Design
from evopanel._utils.arguments import Floats


def score_positions(
    design: Design,
    panels: list[list[int]],
    seed: int,
    job: Job,
    folds: StratifiedFolds | list[Split] | None = None,
) -> Floats:
    """The mean cross-validated AUC of panels that list the positions of their features."""
    splits = (
        folds if isinstance(folds, list) else Plan(folds or StratifiedFolds()).splits(design.people, seed)
    )
    whole = [[*panel, *design.scored.given] for panel in panels]
    features = np.array([at for panel in whole for at in panel], np.uint32)
    sizes = np.array([len(panel) for panel in whole], np.uint32)
    return _core.score_panels(design.scored, splits, features, sizes, job)
