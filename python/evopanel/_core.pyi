"""The Rust extension. Matrices are stored column by column; the records are dataclasses of the callers."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Flags: TypeAlias = NDArray[np.bool_]
_Indices: TypeAlias = NDArray[np.uint32]
_Splits: TypeAlias = Sequence[tuple[_Indices, _Indices]]

__version__: str
EXPLAINED: float

def simd_width() -> str: ...
def simd_widths() -> list[str]: ...
def auc(scores: _Floats, is_case: _Flags) -> float: ...
def placements(scores: _Floats, is_case: _Flags, weights: _Floats, sets: _Indices) -> _Floats: ...
def fit_logistic(
    columns: _Floats, is_case: _Flags, ridge: float | None
) -> tuple[_Floats, _Floats, float, bool]: ...
def lasso_choice(columns: _Floats, is_case: _Flags, penalised: _Flags, count: int) -> list[int]: ...
def fit_correction(
    columns: _Floats, nuisances: _Floats, reference: _Flags
) -> tuple[_Floats, _Floats, _Floats]: ...
def plan_splits(people: object, plan: object, seed: int, run: int) -> list[tuple[_Indices, _Indices]]: ...
def score_panels(
    cohort: object, folds: _Splits, features: _Indices, sizes: _Indices, job: object
) -> _Floats: ...
def genetic_search(
    cohort: object, plan: object, search: object, seed: int, job: object
) -> tuple[list[list[int]], _Floats]: ...
