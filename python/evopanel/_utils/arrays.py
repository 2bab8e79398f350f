"""Arithmetic on matrices that many steps need."""

import numpy as np

from evopanel._utils.arguments import Floats

_BLOCK_CELLS = 250_000


def spans(count: int, length: int) -> list[slice]:
    """Cuts `count` lines of `length` cells into stretches that fit in a processor's cache."""
    step = max(4, _BLOCK_CELLS // max(length, 1))
    return [slice(start, min(start + step, count)) for start in range(0, max(count, 1), step)]


def standardise(columns: Floats) -> tuple[Floats, Floats, Floats]:
    """Columns with mean 0 and SD 1, their means, and their SDs. A constant column becomes zeros."""
    shifted = columns - columns[0]
    means = shifted.mean(axis=0)
    shifted -= means
    # Squares are taken in units of the range, where they can neither overflow nor vanish.
    reach = np.maximum(shifted.max(axis=0), -shifted.min(axis=0))
    shifted /= np.where(reach > 0, reach, 1.0)
    spreads = np.sqrt(np.einsum("ij,ij->j", shifted, shifted) / len(shifted))
    shifted /= np.where(reach > 0, spreads, 1.0)
    return shifted, columns[0] + means, spreads * reach
