"""What predictions are worth: discrimination, calibration and net benefit."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING

import pandas as pd

from evopanel._plots.canvas import add_key, blank, reaches, thinned
from evopanel._plots.style import BLUE, GREY, GUIDE, ORANGE, SERIES, styled, varied

if TYPE_CHECKING:
    from evopanel._plots.chart import Chart

_UNIT = (-0.02, 1.02)


@styled()
def roc(curves: Mapping[str, pd.DataFrame], rates: pd.DataFrame | None = None) -> Chart:
    """`rates` marks the sensitivity and specificity at the cut-off, with their intervals."""
    figure = blank(3.1)
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], **GUIDE)
    key: list[tuple[object, str]] = []
    for (name, table), look in zip(curves.items(), SERIES, strict=False):
        [line] = axes.plot(1 - table["specificity"], table["sensitivity"], **varied(look, marker=""))
        key.append((line, name))
    if rates is not None:
        across, up = rates.loc[["specificity"]], rates.loc[["sensitivity"]]
        errors = reaches(up, "value"), reaches(across, "value")[::-1]
        mark = axes.errorbar(1 - across["value"], up["value"], *errors, fmt="s", color=ORANGE, linewidth=1)
        key.append((mark, "At the cut-off, with 95% intervals"))
    axes.set(xlabel="1 - specificity", ylabel="Sensitivity", xlim=_UNIT, ylim=_UNIT)
    add_key(figure, key)
    return figure


@styled()
def calibration(bands: pd.DataFrame) -> Chart:
    figure = blank(3.1)
    axes = figure.subplots()
    [ideal] = axes.plot([0, 1], [0, 1], **GUIDE)
    marks = axes.errorbar(
        bands["predicted"], bands["observed"], reaches(bands, "observed"), fmt="o", color=BLUE, linewidth=1
    )
    axes.set(xlabel="Predicted probability", ylabel="Observed share of cases", xlim=_UNIT, ylim=_UNIT)
    add_key(figure, [(marks, "A band of risk, with its 95% interval"), (ideal, "Perfect calibration")])
    return figure


@styled()
def decision_curve(table: pd.DataFrame) -> Chart:
    figure = blank()
    axes = figure.subplots()
    table = thinned(table)
    key = [
        (axes.plot(table.index, table["net_benefit"], color=BLUE, zorder=3)[0], "Model"),
        (axes.plot(table.index, table["treat_all"], color=ORANGE, linestyle="--")[0], "Treat all"),
        (axes.axhline(0, color=GREY, linestyle=":"), "Treat none"),
    ]
    rivals = table.drop(columns=["net_benefit", "treat_all"]).items()
    for (name, curve), look in zip(rivals, cycle(SERIES[2:])):
        key.append((axes.plot(curve, **varied(look, marker=""))[0], str(name)))
    # Treating all falls without bound, and what lies far under zero is of no use to anyone.
    top = max(table.max().max(), 0.01)
    axes.set(xlabel="Threshold probability", ylabel="Net benefit", xlim=(0, 1), ylim=(-0.25 * top, 1.1 * top))
    add_key(figure, key)
    return figure
