"""Whether a study has shown signal. `_results/wording.py` puts the finding into words."""

from enum import Enum, auto

import numpy as np

from evopanel._stats.intervals import Estimate

CHANCE = 0.5
SIGNIFICANCE = 0.05


class Finding(Enum):
    CANNOT_TELL = auto()
    """The groups barely overlap in their nuisances."""
    NO_SIGNAL = auto()
    UNCONFIRMED = auto()
    """The interval is above chance, but a permutation test disagrees."""
    NOTHING_ADDED = auto()
    """The signal is that of the features in `always`."""
    SIGNAL = auto()

    @property
    def beats_chance(self) -> bool:
        return self in (Finding.NOTHING_ADDED, Finding.SIGNAL)


def decide(
    evidence: Estimate, p: float | None, gain_over_always: Estimate | None, chance: float = CHANCE
) -> Finding:
    """`evidence` is a nested measure that the nuisances alone cannot raise above `chance`."""
    if np.isnan(evidence.value):
        return Finding.CANNOT_TELL
    if not evidence.low > chance:
        return Finding.NO_SIGNAL
    if p is not None and p > SIGNIFICANCE:
        return Finding.UNCONFIRMED
    if gain_over_always and not gain_over_always.low > 0:
        return Finding.NOTHING_ADDED
    return Finding.SIGNAL
