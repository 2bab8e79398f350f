"""The panel beside its own smaller sizes, and beside simpler and larger models."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from evopanel._analyses.common.nested import Nested
from evopanel._analyses.common.predictors import ALWAYS, NUISANCES
from evopanel._analyses.panel.procedure import LASSO, RIDGE, SINGLE
from evopanel._results.wording import smaller_panel
from evopanel._validation.concordance import Concordance
from evopanel._validation.evaluator import (
    PANEL,
    hazard_of,
    panel_score_of,
)

# A smaller panel does about as well if it loses no more than this, and is not clearly worse.
_SLIGHT_LOSS = 0.01


def _difference(title: str, prefix: str, first: Concordance, second: Concordance) -> dict[str, float]:
    gap, p = first.minus(second)
    found = {title: gap.value, f"{title}_low": gap.low, f"{title}_high": gap.high, "p": p}
    return {prefix + name: value for name, value in found.items()}


def difference_columns(nested: Nested, title: str, first: str, second: str) -> dict[str, float]:
    row: dict[str, float] = {}
    for prefix, area_of in nested.measures(second).items():
        row |= _difference(title, prefix, area_of(first), area_of(second))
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


def fewest_that_do(areas: dict[int, Concordance]) -> int:
    """Features are dropped from the end until one is missed, so that a lucky small size cannot win."""
    fewest = max(areas)
    whole = areas[fewest]
    while fewest > 1:
        loss = whole.minus(areas[fewest - 1])[0]
        if not (loss.value <= _SLIGHT_LOSS and loss.low <= 0):
            break
        fewest -= 1
    return fewest


@dataclass(frozen=True)
class Sizes:
    """The panel as it grows."""

    table: pd.DataFrame
    fewer_would_do: str
    """A sentence on the smallest size that does about as well as the whole panel, if one does."""
    fewest: int

    @classmethod
    def of(cls, nested: Nested, panel: list[str]) -> Self:
        by_size, names = _by_size(nested, panel)
        fixed = len(nested.intake.cohort.always)
        areas = {
            prefix: {size: area_of(name) for size, name in names.items()}
            for prefix, area_of in by_size.measures(PANEL).items()
        }
        rows = {}
        for size, name in names.items():
            adds = panel[fixed + size - 1] if size else ", ".join(panel[:fixed])
            rows[size] = {"adds": adds} | by_size.auc_row(name)
            for prefix, own in areas.items() if size - 1 in names else ():
                rows[size] |= _difference("gain", prefix, own[size], own[size - 1])
        # The last measure is the one on which the verdict rests.
        fewest = fewest_that_do(list(areas.values())[-1])
        features = list(map(nested.intake.display.name, panel[: fixed + fewest]))
        return cls(
            pd.DataFrame.from_dict(rows, orient="index").rename_axis("size"),
            smaller_panel(features, fewest) if fewest < max(names) else "",
            fewest,
        )
