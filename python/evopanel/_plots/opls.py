"""The usual views of an OPLS model."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from evopanel._plots.canvas import add_key, blank, dots, group_key, named_rows, thinned
from evopanel._plots.style import BLUE, GREY, GROUPS, GUIDE, SERIES, styled, varied

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from evopanel._plots.chart import Chart

_MOST_FEATURES = 1000
_MOST_FAR = 3
_FAR = 10


@styled()
def scores(table: pd.DataFrame, training: pd.DataFrame, groups: Mapping[str, str], title: str = "") -> Chart:
    """The `training` scores set the limit. With no orthogonal score, the rows are spread out in order."""
    figure = blank(2.7, title)
    axes = figure.subplots()
    flat = "orthogonal_1" not in table or table["orthogonal_1"].isna().all()
    table = table.assign(up=np.arange(1, len(table) + 1) if flat else table["orthogonal_1"])
    for group, rows in table.groupby("group"):
        shown = thinned(rows)
        dots(axes, shown["predictive"], shown["up"], GROUPS[str(group)], 0.7)
    across, up = (
        training.reindex(columns=["predictive", "orthogonal_1"]).std() * table["t2_limit"].max() ** 0.5
    )
    if flat:
        limit = [axes.axvline(side, **GUIDE) for side in (-across, across)]
    else:
        turn = np.linspace(0, 2 * np.pi, 100)
        limit = axes.plot(across * np.cos(turn), up * np.sin(turn), **GUIDE)
    axes.set_xlabel("Predictive score")
    axes.set_ylabel("Row (no orthogonal component)" if flat else "First orthogonal score")
    key = group_key(axes, table["group"], groups)
    for handle, _ in key:
        handle.set_linestyle("")
    add_key(figure, [*key, (limit[0], "95% limit of T²")])
    return figure


def _compress_x(axes: Axes, usual: float) -> None:
    """Logarithmic beyond the `usual` size, or features in large units would flatten the rest."""
    axes.set_xscale("asinh", linear_width=usual)
    axes.autoscale(axis="x")
    low, high = np.arcsinh(np.array(axes.get_xlim()) / usual)
    step = (high - low) / 4.5
    places = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)
    ticks = [float(f"{tick + 0.0:.1g}") for tick in usual * np.sinh(places)]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()


@styled()
def s_plot(table: pd.DataFrame, title: str = "") -> Chart:
    """The features that follow the score most closely are named, and so are any that lie far out."""
    figure = blank(2.5, title)
    axes = figure.subplots()
    ranked = table.sort_values("correlation", key=np.abs, ascending=False, kind="stable")
    sizes = ranked["covariance"].abs().to_numpy()
    usual = float(np.median(sizes[sizes > 0])) if (sizes > 0).any() else 1.0
    far = [at for at in np.argsort(-sizes, kind="stable")[:_MOST_FAR] if sizes[at] > _FAR * usual]
    places = sorted(list(dict.fromkeys([*far, *range(len(ranked))]))[: len(SERIES)])
    named, rest = ranked.iloc[places], ranked[~np.isin(np.arange(len(ranked)), places)]
    shown = thinned(rest.sort_values("covariance", kind="stable"), _MOST_FEATURES)
    key = [
        (
            axes.plot(row["covariance"], row["correlation"], **varied(look, linestyle=""), zorder=3)[0],
            str(name),
        )
        for (name, row), look in zip(named.iterrows(), SERIES, strict=False)
    ]
    if len(rest):
        cloud = dots(axes, shown["covariance"], shown["correlation"], {"color": GREY, "marker": "o"})
        key.append(
            (
                cloud,
                "Others" + (f" ({len(shown):,} of {len(rest):,} drawn)" if len(shown) < len(rest) else ""),
            )
        )
    axes.axhline(0, **GUIDE)
    axes.axvline(0, **GUIDE)
    axes.set(xlabel="Covariance with the predictive score", ylabel="Correlation", ylim=(-1.05, 1.05))
    _compress_x(axes, usual)
    add_key(figure, key)
    return figure


@styled()
def vip(values: pd.Series, most: int) -> Chart:
    top = values.nlargest(most)
    figure, axes, places = named_rows(top.index)
    bars = axes.barh(places, top, 0.12, color=BLUE)
    line = axes.axvline(1, color="black", linewidth=0.8, linestyle="--")
    axes.set_xlabel("VIP")
    add_key(figure, [(bars[0], f"The highest {len(top)} of {len(values):,}"), (line, "Average importance")])
    return figure


@styled()
def permutations(shuffles: pd.DataFrame, real: Mapping[str, tuple[float, float]]) -> Chart:
    """`real` gives the value and the p-value of "r2y" and of "q2" with the true labels."""
    figure = blank()
    axes = figure.subplots()
    shown = thinned(shuffles)
    key = []
    for (column, name), look in zip({"r2y": "R²Y", "q2": "Q²"}.items(), SERIES, strict=False):
        value, p = real[column]
        dots(axes, shown["correlation"].abs(), shown[column], look, 0.7)
        [mark] = axes.plot(1, value, **varied(look, linestyle="", markersize=7))
        is_floor = round(p * (len(shuffles) + 1)) == 1
        outcome = "above every shuffle" if is_floor else f"p = {p:.2g}"
        key.append((mark, f"{name} {value:.2f}, {outcome}"))
    axes.axhline(0, **GUIDE)
    axes.set(xlabel="Absolute correlation with the true labels", ylabel="R²Y and Q²", xlim=(-0.04, 1.05))
    axes.set_title(f"{len(shuffles):,} shuffles, and the true labels at 1")
    add_key(figure, key)
    return figure
