"""What a clinic asks: how a panel does at other sites, and at another prevalence."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from evopanel._plots.canvas import add_key, blank, named_rows, reaches
from evopanel._plots.style import BLUE, GUIDE, ORANGE, SERIES, styled, varied

if TYPE_CHECKING:
    from evopanel._plots.chart import Chart


@styled()
def forest(sites: pd.DataFrame, pooled: float, low: float, high: float) -> Chart:
    """`low` and `high` are the ends of the prediction interval."""
    sites = sites.reindex(columns=["people", "auc", "low", "high"])
    names = [f"{name} (n = {people:,})" for name, people in sites["people"].items()]
    is_pooled = not math.isnan(pooled)
    figure, axes, places = named_rows([*names, "A new site"] if is_pooled else names, 0.2)
    own = places[: len(sites)]
    marks = axes.errorbar(sites["auc"], own, xerr=reaches(sites, "auc"), fmt="s", color=BLUE, linewidth=1)
    key: list[tuple[object, str]] = [(marks, "Left out, with its 95% interval")]
    for place in own[sites["auc"].isna()]:
        axes.text(0.52, place, "no AUC", color=GUIDE["color"], verticalalignment="center")
    if is_pooled:
        reach = [[pooled - low], [high - pooled]]
        mark = axes.errorbar(pooled, places[-1], xerr=reach, fmt="D", color=ORANGE, linewidth=2)
        key.append((mark, "Pooled, with its 95% prediction interval"))
    axes.axvline(0.5, **GUIDE)
    axes.set(xlabel="AUC", xlim=(None, 1.01))
    add_key(figure, key)
    return figure


@styled()
def predictive_values(curves: Mapping[str, pd.DataFrame], prevalence: float) -> Chart:
    figure = blank()
    axes = figure.subplots()
    names = {"ppv": "Ruled in, and a case (PPV)", "npv": "Ruled out, and no case (NPV)"}
    key: list[tuple[object, str]] = []
    for (name, curve), look in zip(curves.items(), SERIES, strict=False):
        axes.fill_between(
            curve.index, curve["low"], curve["high"], color=look["color"], alpha=0.15, linewidth=0
        )
        key.append((axes.plot(curve["value"], **varied(look, marker=""))[0], names[name]))
    key.append((axes.axvline(prevalence, **GUIDE), "Prevalence in the table of zones"))
    axes.set(xlabel="Prevalence", ylabel="Predictive value", xlim=(0, 1), ylim=(0, 1.02))
    add_key(figure, key)
    return figure
