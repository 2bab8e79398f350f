"""How every figure looks."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

WIDTH = 3.5
"""Inches: one column of a journal."""
POINTS = 8
LINE = 1.25 * POINTS / 72
"""Inches for a line of text."""

# Okabe and Ito's colours. Each comes with its own marker and dash, so that none is needed to read a figure.
BLUE = "#0072b2"
ORANGE = "#d55e00"
GREEN = "#009e73"
PINK = "#cc79a7"
GREY = "#707070"
SERIES: list[dict[str, Any]] = [
    {"color": BLUE, "marker": "o", "linestyle": "-"},
    {"color": ORANGE, "marker": "^", "linestyle": "--"},
    {"color": GREEN, "marker": "s", "linestyle": "-."},
    {"color": "black", "marker": "v", "linestyle": ":"},
    {"color": PINK, "marker": "D", "linestyle": "-"},
]
GROUPS = dict(zip(("control", "case", "reference", "transfer"), SERIES, strict=False))
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": ":", "zorder": 1}

# matplotlib's settings are global, so overlapping threads would restore each other's.
_ONE_AT_A_TIME = threading.RLock()
_SETTINGS = {
    "font.size": POINTS,
    "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
    "axes.titlesize": POINTS,
    "figure.titlesize": POINTS,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 6),
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,
    # A name such as $a_1$ is no formula.
    "text.parse_math": False,
    # Text stays text, which the viewer draws in any script and an editor can change.
    "svg.fonttype": "none",
    "svg.hashsalt": "evopanel",
}


def varied(look: dict[str, Any], **changes: Any) -> dict[str, Any]:
    return look | changes


@contextmanager
def styled() -> Iterator[None]:
    """The user's own settings neither reach a figure nor change."""
    import matplotlib.style

    with _ONE_AT_A_TIME, matplotlib.style.context(["default", _SETTINGS]):
        yield
