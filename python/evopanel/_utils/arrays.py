"""Arithmetic on matrices that many steps need."""

import numpy as np

from evopanel import _core
from evopanel._utils.arguments import Flags, Floats

_BLOCK_CELLS = 250_000


def spans(count: int, length: int) -> list[slice]:
    """Cuts `count` lines of `length` cells into stretches that fit in a processor's cache."""
    step = max(4, _BLOCK_CELLS // max(length, 1))
    return [slice(start, min(start + step, count)) for start in range(0, max(count, 1), step)]


def standardise(columns: Floats) -> tuple[Floats, Floats, Floats]:
    """Columns with mean 0 and SD 1, their means, and their SDs. A constant column becomes zeros."""
    values, means, spreads = _core.standardise(np.asfortranarray(columns, float))
    return values.reshape(columns.shape, order="F"), means, spreads


def known_means(columns: Floats) -> Floats:
    """Each column's mean without its gaps, and 0 where it has no value."""
    return _core.known_means(np.asfortranarray(columns, float))


def absolute_skewness(columns: Floats) -> Floats:
    """That of each column's known values, and 0 where they do not vary."""
    return _core.absolute_skewness(np.asfortranarray(columns, float))


def fill_gaps(columns: Floats, fills: Floats) -> Floats:
    values = _core.fill_gaps(np.asfortranarray(columns, float), np.ascontiguousarray(fills, float))
    return values.reshape(columns.shape, order="F")


def known_quantiles(columns: Floats, shares: list[float]) -> Floats:
    """A row for each share. This is `np.nanquantile`, which goes column by column and is far slower."""
    ordered = np.sort(columns, axis=0)
    last = np.maximum(np.isfinite(columns).sum(axis=0) - 1, 0)
    places = np.outer(shares, last)
    below = np.take_along_axis(ordered, np.floor(places).astype(int), axis=0)
    above = np.take_along_axis(ordered, np.ceil(places).astype(int), axis=0)
    return np.asarray(below + (places % 1) * (above - below))


def known_ranges(columns: Floats) -> Floats:
    """Each column's highest value less its lowest, and 0 where it has no value."""
    return _core.known_ranges(np.asfortranarray(columns, float))


def basis_of(columns: Floats) -> Floats:
    """Orthonormal columns that span these and a constant."""
    terms = np.c_[np.ones(len(columns)), standardise(columns)[0]]
    axes, lengths, _ = np.linalg.svd(terms, full_matrices=False)
    return np.asarray(axes[:, lengths > 1e-6 * lengths[0]])


def partial_out(values: Floats, basis: Floats) -> Floats:
    """What least squares on an orthonormal basis leaves of a vector, or of each column."""
    return np.asarray(values - ((values.T @ basis) @ basis.T).T)


def weighted_sum(columns: Floats, weights: Floats) -> Floats:
    # Not a matrix product, whose rounding depends on a row's place and would break ties.
    total = np.zeros(len(columns))
    for column, weight in zip(columns.T, weights, strict=True):
        total += weight * column
    return total


def take_rows(columns: Floats, rows: Flags) -> Floats:
    """Still stored column by column, without which sums down the columns are many times slower."""
    return columns if rows.all() else columns.T.compress(rows, axis=1).T


def ranks(values: Floats) -> Floats:
    """Of a vector, from 1. Equal values share their mean rank."""
    _, level_of, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - (counts - 1) / 2)[level_of])
