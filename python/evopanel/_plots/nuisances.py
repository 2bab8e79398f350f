"""Features against nuisances, and what adjusting for them gains."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evopanel._plots.canvas import add_key, blank, dots, group_key, name_x, named_rows, thinned, whole_ticks
from evopanel._plots.style import GREY, GROUPS, SERIES, styled, varied

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from evopanel._plots.chart import Chart


@dataclass(frozen=True)
class Pair:
    """The names in a figure of one feature against one nuisance."""

    feature: str
    nuisance: str
    levels: Sequence[str]
    """Those of the nuisance; none if it is numeric."""
    groups: Mapping[str, str]
    feature_title: str
    nuisance_title: str
    level_titles: Sequence[str]

    def places(self, rows: pd.DataFrame, spread: float = 0.0) -> Any:
        """Where some rows lie on the x axis. At a level, the groups stand side by side."""
        if not self.levels:
            return rows["nuisance"].to_numpy(float)
        order = [group for group in GROUPS if group in self.groups]
        slot = (pd.Index(order).get_indexer(pd.Index(rows["group"])) + 0.5) / len(order) - 0.5
        # Steps of the golden ratio scatter evenly, and need no seed.
        jitter = (np.arange(len(rows)) * 0.618034 % 1 - 0.5) * spread / len(order)
        return pd.Index(self.levels).get_indexer(pd.Index(rows["nuisance"])) + 0.8 * (slot + jitter)


def _clouds(
    axes: Axes, points: pd.DataFrame, pair: Pair, *, lines: bool = False, alpha: float = 0.45
) -> None:
    for group, rows in points.groupby("group"):
        look = GROUPS[str(group)]
        shown = thinned(rows)
        dots(axes, pair.places(shown, 0.7), shown["value"], look, alpha)
        if lines and pair.levels:
            means = rows.drop_duplicates("nuisance")
            axes.plot(pair.places(means), means["fitted"], "_", color="black", markersize=9, zorder=3)
        elif lines:
            ends = rows.sort_values("nuisance").iloc[[0, -1]]
            axes.plot(pair.places(ends), ends["fitted"], color="white", linewidth=3, zorder=2.5)
            axes.plot(pair.places(ends), ends["fitted"], **varied(look, marker="", linewidth=1.8), zorder=3)


def _two_views(pair: Pair, values: pd.Series, densities: Mapping[str, pd.DataFrame]) -> tuple[Chart, Any]:
    """Two rows, each with room for a scatter and with the groups' densities beside it."""
    figure = blank(3.8, pair.feature_title)
    grid = figure.subplots(2, 2, sharex="col", sharey=True, width_ratios=[4, 1])
    for (main, side), (title, curves) in zip(grid, densities.items(), strict=True):
        main.set_title(title, loc="left")
        for group, curve in curves.items():
            side.plot(curve, curves.index, **varied(GROUPS[str(group)], marker=""))
        side.tick_params(left=False)
    grid[1, 1].set(xticks=[], xlabel="Density", xlim=(0, None))
    margin = (values.max() - values.min()) / 15
    grid[0, 0].set_ylim(values.min() - margin, values.max() + margin)
    figure.supylabel("Difference from the reference group", fontsize="medium")
    name_x(figure, grid[1, 0], pair.nuisance_title, pair.level_titles)
    return figure, grid[:, 0]


@styled()
def correction(pair: Pair, points: Sequence[pd.DataFrame], densities: Sequence[pd.DataFrame]) -> Chart:
    """`points` and `densities` each hold a table from before correction, and one from after."""
    figure, panels = _two_views(
        pair,
        pd.concat(points)["value"],
        {"Before correction": densities[0], "After correction": densities[1]},
    )
    for axes, table in zip(panels, points, strict=True):
        _clouds(axes, table.dropna(), pair, lines=True)
    add_key(figure, group_key(panels[0], points[0].dropna()["group"], pair.groups))
    return figure


@styled()
def stratum(
    pair: Pair, points: pd.DataFrame, person: pd.DataFrame, densities: Sequence[pd.DataFrame]
) -> Chart:
    """`points` has a column `in_stratum`, and `densities` are those of all rows and of the stratum."""
    title = f"The person's stratum: {points['in_stratum'].sum():,} rows"
    figure, (above, below) = _two_views(
        pair, points["value"], {"All rows": densities[0], title: densities[1]}
    )
    points = points.dropna()
    others = thinned(points[~points["in_stratum"]])
    dots(below, pair.places(others, 0.7), others["value"], {"color": GREY, "marker": "."}, 0.3)
    _clouds(above, points, pair)
    _clouds(below, points[points["in_stratum"]], pair, alpha=1.0)
    for axes in (above, below):
        [star] = axes.plot(pair.places(person), person["value"], "k*", markersize=11, markeredgecolor="white")
    add_key(figure, [*group_key(above, points["group"], pair.groups), (star, "The person")])
    return figure


@styled()
def profile(pair: Pair, means: pd.DataFrame) -> Chart:
    figure = blank(2.1, pair.feature_title)
    axes = figure.subplots()
    key = []
    for group, look in GROUPS.items():
        rows = means[means["group"] == group]
        x = pair.places(rows)
        mean = rows["mean"]
        error = rows["standard_error"]
        if len(rows) > 2 and not pair.levels:
            axes.fill_between(x, mean - error, mean + error, color=look["color"], alpha=0.2, linewidth=0)
            key.append((axes.plot(x, mean, **varied(look, marker=""))[0], pair.groups[group]))
        elif len(rows):
            key.append((axes.errorbar(x, mean, error, **varied(look, linestyle=""))[0], pair.groups[group]))
    axes.set_ylabel("Mean ± standard error")
    name_x(figure, axes, pair.nuisance_title, pair.level_titles)
    add_key(figure, key)
    return figure


@styled()
def interaction_counts(counts: pd.DataFrame) -> Chart:
    """A row for each nuisance, and a column for each type."""
    figure, axes, places = named_rows(counts.index, 0.56)
    key = []
    colours, hatches = ["#c4c4c4", *(look["color"] for look in SERIES)], ["", "", "/////", "....."]
    for at, (name, column) in enumerate(counts.items()):
        bars = axes.barh(
            places + 0.12 * (at - 1.5), column, 0.11, color=colours[at], hatch=hatches[at], edgecolor="white"
        )
        axes.bar_label(bars, [f"{count:,}" for count in column], padding=2, fontsize="small")
        key.append((bars[0], str(name)))
    whole_ticks(axes, [0])
    axes.locator_params("x", nbins=4)
    axes.set(xlabel="Features", xlim=(0, 1.2 * max(1, counts.to_numpy().max())))
    add_key(figure, key)
    return figure


@styled()
def accuracy_by_count(table: pd.DataFrame, title: str) -> Chart:
    figure = blank(2.3, title)
    axes = figure.subplots()
    unadjusted = table[table["method"] == "none"]
    key: list[tuple[object, str]] = []
    for at, (method, rows) in enumerate(table[table["method"] != "none"].groupby("method", sort=False)):
        rows = pd.concat([unadjusted, rows.sort_values("count")])
        x = rows["count"] + 0.06 * (at - 1) * (rows["count"] > 0)
        marks = axes.errorbar(x, rows["accuracy"], rows["standard_error"], elinewidth=0.8, **SERIES[at])
        key.append((marks[0], str(method).capitalize()))
    axes.plot(0, unadjusted["accuracy"], "ko", markersize=6, zorder=4)
    key.append((axes.axhline(unadjusted["accuracy"].iloc[0], color=GREY, linestyle=":"), "No adjustment"))
    axes.set(xlabel="Nuisances adjusted for", ylabel="Best accuracy (optimistic)")
    whole_ticks(axes, table["count"])
    add_key(figure, key)
    return figure
