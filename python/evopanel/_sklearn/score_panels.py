"""The cross-validated AUC of given panels."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evopanel import _core
from evopanel._data.splits import plan_for
from evopanel._help import explained
from evopanel._parallel.jobs import job
from evopanel._preprocessing.design import Design
from evopanel._sklearn.base import Roles, read_x
from evopanel._sklearn.targets import is_follow_up
from evopanel._utils.arguments import ColumnKeys, Floats, Integers, as_list, listing
from evopanel._utils.frames import find_columns
from evopanel._utils.seeds import Seed, seed_from


def _read_panels(panels: Any, frame: pd.DataFrame, roles: Roles) -> tuple[Integers, Integers]:
    """All panels' column positions end to end, and each panel's size."""
    if isinstance(panels, pd.DataFrame):
        panels = [panels.columns[row] for row in panels.to_numpy(bool)]
    if not isinstance(panels, np.ndarray):
        panels = [
            as_list(panel) if isinstance(panel, Iterable) and not isinstance(panel, str) else None
            for panel in as_list(panels)
        ]
        if None in panels:
            raise ValueError(
                "panels must be a list of lists of columns, such as [['a', 'b']], or a boolean matrix."
            )
        if panels and all(panel and isinstance(panel[0], bool | np.bool_) for panel in panels):
            panels = np.array(panels, bool)
    if isinstance(panels, np.ndarray) and panels.dtype == bool:
        if panels.ndim != 2 or panels.shape[1] not in (frame.shape[1], len(roles.features)):
            raise ValueError(
                f"A boolean matrix of panels needs {frame.shape[1]} columns, not shape {panels.shape}."
            )
        covered = frame.columns if panels.shape[1] == frame.shape[1] else pd.Index(roles.features)
        panel_of, columns = np.divmod(np.flatnonzero(panels), panels.shape[1])
        return frame.columns.get_indexer(covered)[columns], np.bincount(panel_of, minlength=len(panels))
    keys = dict.fromkeys(key for panel in panels for key in panel)
    if frame.shape[1] > 2 and set(keys) <= {0, 1} and any(len(panel) > 2 for panel in panels):
        raise ValueError("panels holds only 0 and 1. If it is a mask, give it as booleans.")
    position = {key: frame.columns.get_loc(find_columns(frame.columns, [key], "panels")[0]) for key in keys}
    positions = np.array([position[key] for panel in panels for key in panel], dtype=int)
    return positions, np.array([len(panel) for panel in panels], dtype=int)


@explained
def score_panels(
    X: Any,
    y: Any,
    panels: Any,
    *,
    cv: Any = None,
    adjust: ColumnKeys = None,
    reference: Any = None,
    subject: str | int | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Floats:
    """The mean cross-validated AUC of a logistic regression on each panel.

    The best of many scores is optimistic, because the same people chose it.

    Parameters
    ----------
    X : DataFrame or array
        The features, and any `adjust` and `subject` columns.
    y : array
        Two classes, and perhaps a third that is only the `reference`. With scikit-survival's array of
        events and times, the score is Harrell's C of a Cox model, of which the `adjust` columns are terms.
    panels : list of lists of names or positions, or boolean matrix
        A matrix has a row for each panel and a column for each column of X.
    cv, adjust, reference, subject, random_state, n_jobs, progress

    Returns
    -------
    array
        Each panel's score. With equal settings, the folds are those of `GeneticSelector`'s first run.

    Examples
    --------
    >>> import evopanel as ep
    >>> csf = ep.datasets.load_csf()
    >>> ep.score_panels(csf, csf["Class"], [["tau"], ["tau", "Ab_42"]]).round(2)
    array([0.78, 0.83])
    """
    frame = read_x(X)
    roles = Roles.of(frame, adjust, subject)
    positions, sizes = _read_panels(panels, frame, roles)
    if not sizes.all():
        raise ValueError(f"Panel {sizes.argmin()} is empty; each needs at least one feature.")
    used = np.bincount(positions, minlength=frame.shape[1]) > 0
    names = frame.columns[used].tolist()
    if misplaced := [name for name in roles.adjust + roles.subject if name in names]:
        raise ValueError(f"A panel holds {listing(misplaced)}, which is given as adjust or subject.")
    roles = replace(roles, features=names)
    cohort = roles.followed(frame, y) if is_follow_up(y) else roles.cohort(frame, y, reference)[0]
    seed = seed_from(random_state)
    splits = plan_for(cv, cohort.people, seed, 1).splits(cohort.people, seed)
    features = (np.cumsum(used) - 1)[positions].astype(np.uint32)
    with job(n_jobs, "Scoring panels", len(sizes), progress) as work:
        return _core.score_panels(Design(cohort).scored, splits, features, sizes.astype(np.uint32), work)
