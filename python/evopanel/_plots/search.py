"""A search, and the panel that it found."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from evopanel._plots.canvas import add_key, blank, named_rows, reaches, thinned, whole_ticks
from evopanel._plots.style import BLUE, GREY, GUIDE, ORANGE, SERIES, styled

if TYPE_CHECKING:
    from evopanel._plots.chart import Chart


@styled()
def frequencies(shares: pd.DataFrame, panel: list[str]) -> Chart:
    """The first column is drawn as bars, and any second as marks."""
    figure, axes, places = named_rows(shares.index)
    bars = shares.iloc[:, 0]
    chosen = shares.index.isin(panel)
    key = []
    looks = {"in the panel": (chosen, BLUE), "not in the panel": (~chosen, "#c4c4c4")}
    for name, (rows, colour) in looks.items():
        if rows.any():
            key.append((axes.barh(places[rows], bars[rows], 0.12, color=colour)[0], f"{bars.name}: {name}"))
    marks = [
        (
            axes.plot(
                column, places, "D", markersize=5, color=ORANGE, markeredgecolor="white", clip_on=False
            )[0],
            str(name),
        )
        for name, column in shares.iloc[:, 1:].items()
    ]
    axes.set(xlim=(0, 1), xlabel="Share that chose it")
    axes.set_xticks([0, 0.5, 1], ["0", "50%", "100%"])
    add_key(figure, [*key, *marks])
    return figure


@styled()
def convergence(history: pd.DataFrame) -> Chart:
    figure = blank()
    axes = figure.subplots()
    generations = history.groupby("generation")
    best = thinned(generations["fitness"].quantile(np.array([0.1, 0.5, 0.9])).unstack())
    mean = generations["mean_fitness"].median()[best.index]
    marker = "o" if len(best) == 1 else ""
    band = axes.fill_between(best.index, best[0.1], best[0.9], color=BLUE, alpha=0.2, linewidth=0)
    key = [
        (axes.plot(best[0.5], color=BLUE, marker=marker)[0], "Best panel: the median run"),
        (band, "Best panel: the middle 80% of runs"),
        (axes.plot(mean, color=ORANGE, linestyle="--", marker=marker)[0], "Population mean: the median run"),
    ]
    axes.set(xlabel="Generation", ylabel="Fitness (optimistic)")
    whole_ticks(axes, best.index)
    add_key(figure, key)
    return figure


@styled()
def auc_by_size(table: pd.DataFrame) -> Chart:
    figure, axes, places = named_rows(
        (f"{size}: {'+ ' if at > 0 else ''}{name}" for at, (size, name) in enumerate(table["adds"].items())),
        0.26,
    )
    marks = axes.errorbar(table["auc"], places, xerr=reaches(table, "auc"), fmt="o-", color=BLUE, linewidth=1)
    key: list[tuple[object, str]] = [(marks, "AUC, with its 95% interval")]
    if "matched_auc" in table and table["matched_auc"].notna().any():
        key.append((axes.plot(table["matched_auc"], places + 0.06, "^", color=ORANGE)[0], "Matched AUC"))
    axes.axvline(0.5, **GUIDE)
    axes.set(xlabel="Nested AUC", xlim=(None, 1))
    axes.locator_params("x", nbins=4)
    add_key(figure, key)
    return figure


@styled()
def front(table: pd.DataFrame) -> Chart:
    figure = blank()
    # Budgets span powers of ten and may start at zero, so they are evenly spaced.
    axes = figure.subplots()
    costs = np.arange(len(table))
    marked = costs[:: -math.ceil(len(costs) / 5)]
    axes.set_xticks(marked, [f"{budget:g}" for budget in table.index[marked]])
    marks = axes.errorbar(costs, table["auc"], reaches(table, "auc"), fmt="o", color=BLUE, linewidth=0.8)
    axes.step(costs, table["auc"], where="post", color=BLUE, linewidth=1)
    key: list[tuple[object, str]] = [(marks, "AUC, with its 95% interval")]
    if "matched_auc" in table and table["matched_auc"].notna().any():
        key.append((axes.plot(costs, table["matched_auc"], "^", color=ORANGE)[0], "Matched AUC"))
    axes.axhline(0.5, **GUIDE)
    axes.set(xlabel="Budget", ylabel="Nested AUC", ylim=(None, 1))
    add_key(figure, key)
    return figure


@styled()
def ratios(values: pd.Series) -> Chart:
    """The series is named for its kind of ratio."""
    figure, axes, places = named_rows(values.index, 0.26)
    # Drawn as logarithms: matplotlib's own log axis writes its labels as formulas.
    logs = np.log10(values.clip(1e-6, 1e6))
    axes.hlines(places, 0, logs, color=BLUE, linewidth=1)
    [marks] = axes.plot(logs, places, "s", color=BLUE)
    axes.axvline(0, **GUIDE)
    low = min(logs.min(), -0.2)
    high = max(logs.max(), 0.2)
    step = next(
        np.log10(base) for base in (1.25, 1.5, 2, 5, 10, 100, 1e3, 1e6) if (high - low) / np.log10(base) < 5
    )
    ticks = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)
    axes.set_xticks(ticks, [f"{float(f'{10**tick:.3g}'):g}" for tick in ticks])
    label = str(values.name).replace("_", " ").capitalize()
    axes.set(xlabel=f"{label} (log scale)", xlim=(low - step / 5, high + step / 5))
    add_key(figure, [(marks, "Shrunk, for one SD or for a level")])
    return figure


@styled()
def rivals(runs: pd.Series, curves: Mapping[str, pd.Series]) -> Chart:
    """Each series holds AUCs, with panel sizes as its index."""
    figure = blank()
    axes = figure.subplots()
    each = thinned(runs.reset_index().drop_duplicates()).to_numpy().T
    key = [
        (axes.plot(curve.sort_index(), zorder=5 - at, **look)[0], name)
        for at, ((name, curve), look) in enumerate(zip(curves.items(), SERIES, strict=False))
        if len(curve)
    ]
    key.append((axes.plot(*each, "_", color=GREY, markersize=8, zorder=1)[0], "Genetic: each run"))
    axes.set(xlabel="Features in the panel", ylabel="Monte Carlo AUC (optimistic)")
    whole_ticks(axes, [size for curve in curves.values() for size in curve.index])
    add_key(figure, key)
    return figure
