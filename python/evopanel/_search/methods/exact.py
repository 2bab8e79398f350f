"""How large an exact search is, and its refusal."""

import math
import time
from collections.abc import Callable, Sequence
from decimal import Decimal

import numpy as np

MOST_PANELS = 100_000_000
MOST_ESTIMATOR_PANELS = 1_000_000
_UNITS = {"years": 31_557_600, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}


def panel_count(candidates: int, most: int) -> int:
    count = total = 1
    for size in range(1, min(most, candidates) + 1):
        count = count * (candidates - size + 1) // size
        total += count
    return total - 1


def _rounded(value: Decimal) -> str:
    return f"{value:,.0f}" if value < 10**15 else f"{value:.1e}"


def refusal(
    candidates: Sequence[int], most: int, count: int, limit: int, score: Callable[[list[list[int]]], object]
) -> str:
    """The message for a search past the limit. Its time comes from scoring panels for a moment."""
    random = np.random.default_rng(0)
    size = min(most, math.ceil(len(candidates) / 2), 20)
    seconds, scored = 0.0, 0
    while seconds < 0.05:
        panels = [random.choice(candidates, size, replace=False).tolist() for _ in range(1 + 3 * scored)]
        start = time.perf_counter()
        score(panels)
        seconds, scored = time.perf_counter() - start, len(panels)
    whole = count * Decimal(seconds / scored)
    unit = next((name for name, length in _UNITS.items() if whole >= 2 * length), "seconds")
    fits = next(size for size in range(1, most + 1) if panel_count(len(candidates), size + 1) > limit)
    return (
        f"An exact search of {len(candidates):,} features for up to {most:,} would score "
        f"{_rounded(Decimal(count))} panels, and take about {_rounded(whole / _UNITS[unit])} {unit} here, "
        "and as long again in each outer fold of a study. "
        f'The limit is {limit:,}. Give max_features={fits} or fewer features, or use method="best".'
    )
