"""The seeds behind every random stream."""

from enum import IntEnum

import numpy as np

from evopanel._utils.arguments import whole_number

type Seed = int | np.random.Generator | np.random.RandomState | None


class Stream(IntEnum):
    """What a derived seed is for. The numbers are part of every result, and must not change."""

    OUTER_SPLITS = 0
    OUTER_FOLD = 1
    PERMUTATION = 2
    MONTE_CARLO_SPLITS = 3
    RANDOM_PANELS = 4
    CHOICE_OF_ADJUSTMENT = 5
    SCREENING = 6
    REFERENCE_MODEL = 7
    SITE = 8


def seed_from(random_state: Seed) -> int:
    """The seed behind all of one call's random streams. NumPy's global state is never used."""
    if random_state is None or isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes((random_state or np.random.default_rng()).bytes(4), "little")
    return whole_number("random_state", random_state, 0, 2**64 - 1)


def derived_seed(seed: int, *task: int) -> int:
    """An independent seed for one logical task."""
    return int(np.random.SeedSequence(seed, spawn_key=task).generate_state(1)[0])
