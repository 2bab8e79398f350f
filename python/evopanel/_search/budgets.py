"""What a price list allows, worked out without a look at the data."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce

import numpy as np

from evopanel._search.costs import Costs
from evopanel._utils.arguments import Floats

_MOST_TRIES = 20_000
_MOST_BUDGETS = 40
_STEPS = 20
_LARGEST_COUNTED = 20


def _purchases(
    costs: Costs, candidates: Sequence[int], always: Sequence[int], cap: int
) -> list[list[list[int]]] | None:
    """Each affordable set of up to `cap` bundles, or None if there are many.

    A bundle is the candidates that need the same tests.
    """
    by_tests = defaultdict(list)
    for at in candidates:
        by_tests[costs.tests[at]].append(at)
    bundles = list(by_tests.values())
    found = list[list[int]]([[]])
    tries = 0
    for chosen in found:
        for new in range(chosen[-1] + 1 if chosen else 0, len(bundles)) if len(chosen) < cap else ():
            if (tries := tries + 1) > _MOST_TRIES:
                return None
            if costs.allows([*always, *(bundles[at][0] for at in (*chosen, new))]):
                found.append([*chosen, new])
    return [[bundles[at] for at in chosen] for chosen in found[1:]]


def affordable_count(costs: Costs, candidates: Sequence[int], always: Sequence[int], cap: int) -> int | None:
    """The number of panels within the cap and the budget, if that is quickly found."""
    if cap > _LARGEST_COUNTED or (purchases := _purchases(costs, candidates, always, cap)) is None:
        return None

    def by_size(bundle: list[int]) -> Floats:
        return np.array([0, *(math.comb(len(bundle), size) for size in range(1, cap + 1))], float)

    return round(sum(float(reduce(np.convolve, map(by_size, own))[: cap + 1].sum()) for own in purchases))


def budget_steps(costs: Costs, features: int, always: Sequence[int], cap: int) -> list[float]:
    """Every cost that a panel can have or, of many, some steps across them. The largest comes first.

    The costs of the panels that all rows prefer would not do: each would favour, in every outer fold, a
    feature that was lucky in its test rows too.
    """
    candidates = costs.require_affordable([at for at in range(features) if at not in always], always)
    fixed = costs.total(always)
    purchases = _purchases(costs, candidates, always, cap)
    totals = {costs.total([*always, *(bundle[0] for bundle in own)]) for own in purchases or []}
    if not 0 < len(totals) <= _MOST_BUDGETS:
        extras = np.sort(costs.extra(always)[candidates])
        most = min(costs.budget, costs.total([*always, *candidates]), fixed + extras[-cap:].sum())
        least = min([*extras[extras > 0], most - fixed])
        steps = np.geomspace(least, most - fixed, _STEPS)[:-1].tolist() if least else []
        rounded = (float(f"{fixed + float(f'{step:.2g}'):.12g}") for step in steps)
        cheapest = costs.cheapest(candidates, always)
        most = float(f"{most:.12g}")
        totals = {cheapest, *(step for step in rounded if cheapest < step < most), most}
    return sorted(totals | ({fixed} if always else set()), reverse=True)
