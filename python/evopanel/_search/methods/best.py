"""The columns from which the strongest search guesses what to try next."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evopanel._preprocessing.design import Design
from evopanel._utils.arguments import Flags, Floats
from evopanel._utils.arrays import spans, standardise
from evopanel._utils.seeds import derived_seed

# An AUC depends on ranks and the fit on values. On skewed data a blend guesses better than either.
_RANK_SHARE = 0.7
_MOST_ROWS_OF_A_CLASS = 2000


@dataclass(frozen=True)
class Screening:
    standardised: Floats
    is_case: Flags
    bounds: NDArray[np.uint32]

    @classmethod
    def of(cls, design: Design, seed: int) -> Self:
        random = np.random.default_rng(derived_seed(seed, 6))
        classes = (np.flatnonzero(members) for members in (design.is_case, ~design.is_case))
        rows = np.sort(np.concatenate([random.permutation(own)[:_MOST_ROWS_OF_A_CLASS] for own in classes]))
        parts = design.standardised, design.given_columns
        blended = np.empty((len(rows), sum(part.shape[1] for part in parts)), order="F")
        for part, into in zip(parts, np.hsplit(blended, [design.bounds[-1]]), strict=True):
            for span in spans(part.shape[1], len(rows)):
                values = standardise(part[rows, span])[0]
                ranks = standardise(pd.DataFrame(values).rank().to_numpy())[0]
                into[:, span] = standardise(_RANK_SHARE * ranks + (1 - _RANK_SHARE) * values)[0]
        return cls(blended, design.is_case[rows], design.scored.bounds)
