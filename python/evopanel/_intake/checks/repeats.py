"""People who fill several rows, and would otherwise be tested on what was learned from them."""

from collections.abc import Mapping
from enum import Enum, auto

import numpy as np
import pandas as pd
import scipy

from evopanel import _core
from evopanel._data.variables import plain_numbers
from evopanel._intake.columns.kinds import Kind, Reading, countable
from evopanel._intake.columns.names import named_like_person
from evopanel._utils.arguments import Flags, Floats, Integers
from evopanel._utils.arrays import spans
from evopanel._utils.frames import key_text

_FEWEST_PEOPLE = 10
_MOST_VISITS = 10
_NEIGHBOURS = 40
_FEWEST_COLUMNS, _MOST_COLUMNS = 4, 200
_FEWEST_PROBES, _MOST_PROBES = 40, 400
# These keep the search of a long table to a small part of the time that reading it takes.
_MOST_CELLS, _MOST_DISTANCES = 1_000_000, 2_000_000
_LARGEST_JUMP = 10.0
_MOST_ROWS_EACH = 30
_COLUMNS_COMPARED = 20
_CLEAR_AGREEMENT, _CLEAR_RESEMBLANCE = 0.6, 0.35


class Evidence(Enum):
    NONE = auto()
    SOME = auto()
    CLEAR = auto()


def _agreement(people: Integers, has_event: Flags) -> float:
    """1 if each person's rows share a diagnosis, and 0 if they do so by chance or are too few to tell."""
    sizes, cases = np.bincount(people), np.bincount(people, weights=has_event)
    repeats = len(people) - len(sizes)
    if len(sizes) < _FEWEST_PEOPLE or 2 * repeats < len(sizes) or repeats * has_event.var() < 4:
        return 0.0
    return float(1 - (cases * (sizes - cases) / sizes).sum() / repeats / has_event.var())


def _repeats_people(column: pd.Series, has_event: Flags, kind: Kind) -> bool:
    """Whether a column looks like a person's id that occurs in several rows."""
    codes = pd.factorize(column)[0]
    known = codes >= 0
    codes, has_event = codes[known], has_event[known]
    if not _FEWEST_PEOPLE <= codes.max(initial=0) + 1 < len(codes):
        return False
    if kind == Kind.DURATION:
        return False
    if kind == Kind.ID and named_like_person(str(column.name)):
        return True
    # Under any other name, rows that share a value must share their diagnosis far more than by chance.
    agreement = _agreement(codes, has_event)
    if agreement < _CLEAR_AGREEMENT:
        return False
    numbers, is_text = plain_numbers(column[known])
    if is_text.any() or (agreement > 0.9 and (np.diff(codes) >= 0).all()):
        return True
    # A good test also has much the same diagnosis at each value, but in order.
    return abs(_core.auc(numbers, has_event) - 0.5) < 0.3


def repeating_id(frame: pd.DataFrame, has_event: Flags, readings: Mapping[str, Reading]) -> pd.Series | None:
    """The first of the columns in `readings`, or of the index's levels, that seems to name people twice."""
    for level, name in enumerate(frame.index.names):
        column = frame.index.get_level_values(level).to_series()
        if name and _repeats_people(column, has_event, Kind.ID):
            return column
    for name in countable(frame):
        if name in readings and _repeats_people(frame[name], has_event, readings[name].kind):
            return frame[name]
    return None


def _resemblance(people: Integers, values: Floats) -> float:
    """The median intraclass correlation of some columns, by their ranks."""
    ranks = pd.DataFrame(values[:, :: values.shape[1] // _COLUMNS_COMPARED + 1]).rank()
    return float((1 - ranks.groupby(people).var().mean() / ranks.var()).median())


def people_within_ids(ids: pd.Series, has_event: Flags, values: Floats) -> int:
    """The number of people behind ids such as ST_007_V2 or V1_S001, or 0 if no part of an id is a person."""
    if (
        ids.dtype.kind != "O"
        or ids.isna().any()
        or not key_text(ids[:100]).str.contains(r"\d\D+\d|\d[a-zA-Z_-]").any()
    ):
        return 0
    # Split at its numbers, an id is a person up to one of them, or in that one alone.
    parts = key_text(ids).str.extract(r"^(\D*\d*)(\D*\d*)(\D*\d*)").fillna("")
    found = 0
    for key in (parts[0] + parts[1] + parts[2], parts[0] + parts[1], parts[1], parts[0]):
        people, distinct = pd.factorize(key)
        if max(_FEWEST_PEOPLE, len(ids) / _MOST_ROWS_EACH) <= len(distinct) < 0.8 * ids.nunique() and (
            _agreement(people, has_event) >= _CLEAR_AGREEMENT
            or _resemblance(people, values) >= _CLEAR_RESEMBLANCE
        ):
            found = min(found or len(distinct), len(distinct))
    return found


def _normal_scores(values: Floats, has_event: Flags, random: np.random.Generator) -> Floats:
    """Ties are broken at random and each class is centred, so that neither makes rows look alike."""
    count = len(values)
    shuffle = random.permutation(count)
    quantiles = scipy.special.ndtri((np.arange(count) + 0.5) / count)
    scores = np.empty(values.shape, order="F")
    for column, score in zip(values.T, scores.T, strict=True):
        # A gap takes another row's value, which resembles nothing in particular.
        gaps = np.isnan(column)
        filled = column.copy()
        filled[gaps] = random.choice(column[~gaps], gaps.sum())
        shuffle = np.roll(shuffle, random.integers(count)) if count > 5000 else random.permutation(count)
        score[shuffle[np.argsort(filled[shuffle])]] = quantiles
    for members in (has_event, ~has_event):
        if members.any():
            scores[members] -= scores[members].mean(axis=0)
    return scores


def _nearest(scores: Floats, probes: Integers, count: int) -> tuple[Floats, Integers]:
    """Each probe's squared distances to its nearest rows, in order, and its nearest row."""
    squares = np.einsum("ij,ij->i", scores, scores)
    distances, nearest = [], []
    for span in spans(len(probes), len(scores)):
        rows = probes[span]
        between = squares[rows, None] + squares - 2 * scores[rows] @ scores.T
        between[np.arange(len(rows)), rows] = np.inf
        nearest.append(between.argmin(axis=1))
        distances.append(np.sort(np.partition(between, count - 1, axis=1)[:, :count], axis=1))
    return np.maximum(np.concatenate(distances), 1e-3), np.concatenate(nearest)


def visits_in_rows(values: Floats, has_event: Flags) -> Evidence:
    """Whether rows come in small clusters that share a diagnosis.

    Among strangers, j times the step in log distance from a row's j-th neighbour to its next has the same
    mean for every j, however few or correlated the columns are. Visits show as one step that is far larger.
    """
    count = len(values)
    wanted = int(np.clip(_MOST_CELLS // count, 3 * _FEWEST_COLUMNS, _MOST_COLUMNS))
    spread = values[:, :: values.shape[1] // (2 * wanted) + 1]
    ordered = np.sort(spread[:: count // 500 + 1], axis=0)
    is_fine = ((np.diff(ordered, axis=0) > 0).sum(axis=0) >= 4) & (np.isnan(ordered).mean(axis=0) < 0.5)
    neighbours = min(_NEIGHBOURS, count // 2)
    if is_fine.sum() < _FEWEST_COLUMNS or neighbours < _MOST_VISITS:
        return Evidence.NONE
    random = np.random.default_rng(0)
    scores = _normal_scores(spread[:, np.flatnonzero(is_fine)[:wanted]], has_event, random)
    probes = random.permutation(count)[: np.clip(_MOST_DISTANCES // count, _FEWEST_PROBES, _MOST_PROBES)]
    distances, nearest = _nearest(scores, probes, neighbours + 1)
    steps = np.diff(np.log(distances), axis=1) * np.arange(1, neighbours + 1)
    jump = max(
        np.minimum(steps[:, visit] / (steps[:, visit + 1 :].mean(axis=1) + 1e-9), _LARGEST_JUMP).mean()
        for visit in range(min(_MOST_VISITS, neighbours // 4))
    )
    by_chance = 1 - 2 * has_event.var()
    agreement = ((has_event[probes] == has_event[nearest]).mean() - by_chance) / max(1 - by_chance, 1e-9)
    # Among strangers the jump is about 1.1, with a standard error of 1.2 over the root of the probes.
    if jump > 1.2 + 6 / np.sqrt(len(probes)) and agreement > 0.2:
        return Evidence.CLEAR
    # Visits that differ much make no jump. Strangers agree a little too, if one group is more spread out.
    return Evidence.SOME if agreement > 0.25 + 4 / np.sqrt(len(probes)) else Evidence.NONE
