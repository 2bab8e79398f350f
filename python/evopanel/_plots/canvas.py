"""Parts that the figures share. A long name is wrapped and never cut, and its figure grows to hold it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evopanel._plots.style import GROUPS, LINE, POINTS, WIDTH

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

    from evopanel._plots.chart import Chart

_MOST_POINTS = 400


def _inches(text: str) -> float:
    """A generous guess, since the viewer may use another font."""

    def ems(letter: str) -> float:
        if unicodedata.category(letter).startswith("M"):
            return 0.0
        if ord(letter) > 0x7FF or letter in "mwMW@%":
            return 1.1
        return 0.4 if letter in " fijlrt.,:()" else 0.75 if letter.isupper() else 0.64

    return sum(map(ems, text)) * POINTS / 72


def wrapped(text: object, inches: float) -> str:
    """Broken after a space or a separator, or anywhere in a word that is too long for a line."""
    # XML has no way to write a control character.
    plain = re.sub(r"[\x00-\x20\x7f-\x9f\ufffe\uffff]+", " ", str(text))
    lines = [""]
    for word in re.split(r"(?<=[ _/-])", plain):
        for piece in [word] if _inches(word) <= inches else word:
            if lines[-1] and _inches(lines[-1] + piece.rstrip()) > inches:
                lines.append("")
            lines[-1] += piece
    return "\n".join(line.strip() for line in lines)


def _lines(text: str) -> int:
    return text.count("\n") + 1


def _grow(figure: Chart, inches: float) -> None:
    figure.set_figheight(figure.get_figheight() + inches)


def blank(height: float = 2.5, title: str = "") -> Chart:
    from evopanel._plots.chart import Chart

    figure = Chart((WIDTH, height), layout="constrained")
    if title:
        _grow(figure, LINE * _lines(figure.suptitle(wrapped(title, WIDTH - 0.2)).get_text()))
    return figure


def name_x(figure: Chart, axes: Axes, name: str, levels: Sequence[str] = ()) -> None:
    """Labels the x axis with a column's name and, if it is categorical, its levels at 0, 1, 2 and so on."""
    _grow(figure, LINE * (_lines(axes.set_xlabel(wrapped(name, 2.0)).get_text()) - 1))
    if not levels:
        return
    upright = max(map(_inches, levels)) * len(levels) > 1.9
    # Past a dozen, upright labels would run into each other.
    places = range(0, len(levels), -(-len(levels) // 12))
    reach = max(1.0, max(map(_inches, levels)) / max(1, 11 // len(places)) * 1.3)
    labels = [wrapped(levels[at], reach) for at in places]
    axes.set_xticks(places, labels, rotation=90 * upright)
    axes.set_xlim(-0.6, len(levels) - 0.4)
    _grow(figure, upright * max(_inches(line) for label in labels for line in label.split("\n")))


def named_rows(names: Iterable[object], least: float = 0.17) -> tuple[Chart, Axes, Any]:
    """A figure with a row for each name, from the top, and the height at which each row is."""
    labels = [wrapped(name, 1.55) for name in names]
    heights = np.array([max(least, LINE * _lines(label) + 0.05) for label in labels])
    figure = blank(max(heights.sum(), 0.5) + 0.55)
    places = heights.cumsum() - heights / 2
    axes = figure.subplots()
    axes.set_yticks(places, labels)
    axes.set_ylim(heights.sum() + 0.03, -0.03)
    axes.tick_params(axis="y", length=0)
    return figure, axes, places


def add_key(figure: Chart, entries: Iterable[tuple[object, str]]) -> None:
    """A legend under the figure, where it hides no data."""
    handles, names = zip(*entries, strict=True)
    labels = [wrapped(name, WIDTH - 0.7) for name in names]
    columns = int(np.clip(WIDTH // (max(map(_inches, names)) + 0.45), 1, len(labels)))
    # The labels are set afterwards, since a legend skips one that starts with an underscore.
    legend = figure.legend(handles, ["-"] * len(labels), loc="outside lower center", ncols=columns)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)
    _grow(figure, -(-sum(map(_lines, labels)) // columns) * LINE * 1.25 + 0.1)


def thinned(table: pd.DataFrame, most: int = _MOST_POINTS) -> pd.DataFrame:
    """Evenly spaced rows, with the first and the last."""
    return table.iloc[np.linspace(0, len(table) - 1, min(most, len(table))).round().astype(int)]


def dots(axes: Axes, x: Any, y: Any, look: Mapping[str, Any], alpha: float = 0.55) -> Line2D:
    faint = {"linestyle": "", "markersize": 3, "markeredgewidth": 0, "alpha": alpha}
    return axes.plot(x, y, **{**look, **faint})[0]


def group_key(axes: Axes, groups: pd.Series, names: Mapping[str, str]) -> list[tuple[Line2D, str]]:
    """The legend's entry for each group, which owns up to any thinning of its points."""
    counts = groups.value_counts()
    return [
        (
            axes.plot([], [], **look)[0],
            names[group]
            + (f" ({_MOST_POINTS} of {counts[group]:,} drawn)" if counts[group] > _MOST_POINTS else ""),
        )
        for group, look in GROUPS.items()
        if group in counts
    ]


def reaches(table: pd.DataFrame, value: str) -> Any:
    """How far the `low` and `high` columns lie from a value, as error bars take it."""
    return np.abs(table[["low", "high"]].to_numpy(float).T - table[value].to_numpy(float))


def whole_ticks(axes: Axes, values: Any) -> None:
    from matplotlib.ticker import MaxNLocator

    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    axes.set_xlim(min(values) - 0.5, max(values) + 0.5)
