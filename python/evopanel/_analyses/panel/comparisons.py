"""The panel beside its own smaller sizes, and beside simpler and larger models."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evopanel._analyses.common.nested import Nested
from evopanel._analyses.common.predictors import ALWAYS, NUISANCES
from evopanel._analyses.panel.procedure import LASSO, RIDGE, SINGLE
from evopanel._results.wording import smaller_panel
from evopanel._validation.evaluator import (
    PANEL,
    hazard_of,
    panel_score_of,
)

# A smaller panel does about as well if it loses no more than this, and is not clearly worse.
_SLIGHT_LOSS = 0.01
_MEASURES = {"": "AUC", "matched_": "matched AUC", "c_index_": "C-index"}


def difference_columns(nested: Nested, title: str, first: str, second: str) -> dict[str, float]:
    row: dict[str, float] = {}
    for kind, area_of in nested.measures(second).items():
        gap, p = area_of(first).minus(area_of(second))
        found = {title: gap.value, f"{title}_low": gap.low, f"{title}_high": gap.high, "p": p}
        row |= {kind + name: value for name, value in found.items()}
    return row


def baseline_table(nested: Nested) -> pd.DataFrame:
    rivals = [name for name in (NUISANCES, ALWAYS, SINGLE, LASSO, RIDGE) if name in nested.held_out.scores]
    rows = {
        name: nested.auc_row(name) | difference_columns(nested, "difference", PANEL, name) for name in rivals
    }
    return pd.DataFrame.from_dict({PANEL: nested.auc_row(PANEL)} | rows, orient="index").rename_axis("model")


def _by_size(nested: Nested, panel: list[str]) -> tuple[Nested, dict[int, str]]:
    """The scores of each size, and their names.

    A fold whose panel is no larger than a size contributes that whole panel.
    """
    scores = nested.held_out.scores
    fixed = len(nested.intake.cohort.always)
    sizes = range(0 if fixed else 1, len(panel) - fixed + 1)
    names = {size: f"size {size}" if size else ALWAYS for size in sizes}
    wholes = dict.fromkeys(names.values(), PANEL)
    for part_of in (panel_score_of, hazard_of):
        if part_of(PANEL) in scores:
            wholes |= dict.fromkeys(map(part_of, names.values()), part_of(PANEL))
    filled = {}
    for name, whole in wholes.items():
        own = scores.get(name, scores[whole])
        filled[name] = np.where(np.isnan(own), scores[whole], own)
    return replace(nested, held_out=replace(nested.held_out, scores=filled)), names


def size_table(nested: Nested, panel: list[str]) -> pd.DataFrame:
    by_size, names = _by_size(nested, panel)
    fixed = len(nested.intake.cohort.always)
    rows = {}
    for size, name in names.items():
        gain = difference_columns(by_size, "gain", name, names[size - 1]) if size - 1 in names else {}
        adds = panel[fixed + size - 1] if size else ", ".join(panel[:fixed])
        rows[size] = {"adds": adds} | by_size.auc_row(name) | gain
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("size")


def fewer_would_do(nested: Nested, panel: list[str]) -> str:
    """A sentence on the smallest size that does about as well as the whole panel, if one does."""
    by_size, names = _by_size(nested, panel)
    prefix, area_of = list(by_size.measures(PANEL).items())[-1]
    whole, fixed = area_of(names[max(names)]), len(nested.intake.cohort.always)
    for size in range(1, max(names)):
        loss = whole.minus(area_of(names[size]))[0]
        if loss.value <= _SLIGHT_LOSS and loss.low <= 0:
            features = list(map(nested.intake.display.name, panel[: fixed + size]))
            return smaller_panel(features, size, _MEASURES[prefix], loss)
    return ""
