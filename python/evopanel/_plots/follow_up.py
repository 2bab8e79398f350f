"""Events over time."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from evopanel._plots.canvas import add_key, blank, name_x
from evopanel._plots.style import GUIDE, SERIES, styled, varied

if TYPE_CHECKING:
    from evopanel._plots.chart import Chart

_MOST_TICKS = 5


@styled()
def incidence(table: pd.DataFrame, time_name: str, horizon: float) -> Chart:
    """`table` has a block of times for each group. The numbers at risk stand under the axis."""
    from matplotlib.ticker import MaxNLocator

    groups = {str(name): own.droplevel(0) for name, own in table.groupby(level=0, sort=False)}
    figure = blank(3.3)
    axes, below = figure.subplots(2, 1, height_ratios=[4.2, 1])
    key: list[tuple[object, str]] = []
    for (name, own), look in zip(groups.items(), SERIES, strict=False):
        [line] = axes.plot(own.index, own["incidence"], drawstyle="steps-post", **varied(look, marker=""))
        key.append((line, f"{name.capitalize()} third"))
    key.append((axes.axvline(horizon, **GUIDE), "Horizon"))
    times = np.unique(table.index.get_level_values(1))
    # The table has every multiple of a round step, so it has those of any larger round step.
    locator = MaxNLocator(_MOST_TICKS, steps=[1, 2, 5, 10])
    ticks = times[np.isclose(times[:, None], locator.tick_values(0, max(times[-1], horizon))).any(axis=1)]
    limits = (-0.07 * max(times[-1], horizon), 1.05 * max(times[-1], horizon))
    axes.set(ylabel="Share with the event", ylim=(0, None), xlim=limits, xticks=ticks)
    name_x(figure, axes, time_name)
    for place, own in enumerate(groups.values()):
        for time, count in own["at_risk"][own.index.isin(ticks)].items():
            below.text(time, place, f"{count:,}", ha="center", va="center")
    below.set(xlim=limits, ylim=(len(groups) - 0.5, -0.5), xticks=[], frame_on=False)
    below.set_title("Number at risk", loc="left", pad=3)
    below.set_yticks(range(len(groups)), [name.capitalize() for name in groups])
    below.tick_params(length=0)
    add_key(figure, key)
    return figure
