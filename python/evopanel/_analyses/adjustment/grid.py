"""What one split of the adjustment grid learns from its training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evopanel import _core
from evopanel._data.cohort import Cohort
from evopanel._data.diagnosis import case_rows
from evopanel._models.least_squares import above_half, f_thresholds, least_squares
from evopanel._models.panel import Predictor
from evopanel._models.prefilter import Prefilter
from evopanel._models.strata import StratumWidth, Windows
from evopanel._parallel.jobs import Job
from evopanel._preprocessing.correction import Correction
from evopanel._preprocessing.design import Design
from evopanel._preprocessing.encoding import FilledEncoding
from evopanel._utils.arguments import Floats
from evopanel._utils.arrays import standardise
from evopanel._utils.seeds import derived_seed
from evopanel._validation.evaluator import Learned

CALLED_CASE, FELL_BACK, NO_FEATURE = _core.GRID_FLAGS
FOLDS = 10
METHODS = ("correction", "stratification", "both")
NUISANCES_ALONE = "nuisances"
SINGLE_RAW = "raw"
SINGLE_CORRECTED = "corrected"


def _nearer_mean(training: Floats, is_case: NDArray[np.bool_], test: Floats) -> NDArray[np.bool_]:
    """Each column's own call. Least squares on balanced classes cuts halfway between their means."""
    cases, controls = training[is_case].mean(axis=0), training[~is_case].mean(axis=0)
    return (test - (cases + controls) / 2) * (cases - controls) > 0


@dataclass(frozen=True)
class _Split:
    """The training rows and then the test rows, as the core takes them."""

    columns: Floats
    terms: Floats
    bounds: list[int]
    reference: NDArray[np.bool_]
    windows: Windows
    test_nuisances: Floats
    thresholds: tuple[Floats, Floats]
    seed: int | None


@dataclass(frozen=True)
class Grid:
    """Its cells are no adjustment, and then each method for each set."""

    groups: dict[str, list[int]]
    sets: list[tuple[int, ...]]
    prefilter: Prefilter
    width: StratumWidth
    min_class_size: int
    smote: bool

    def cells(self, nuisances: Sequence[str]) -> pd.DataFrame:
        rows = [(tuple(nuisances[at] for at in own), method) for own in self.sets for method in METHODS]
        return pd.DataFrame([((), "none"), *rows], columns=["nuisances", "method"])

    def learn(self, training: Cohort, seed: int, job: Job) -> Learned:
        """Predictor "group N" gives each test row's flags in each cell. The note is the filter's choice."""
        training = training.take(np.argsort(~training.people.modelled, kind="stable"))
        passed, _ = self.prefilter.apply(training)
        predictors: dict[str, Predictor] = {
            f"group {number}": partial(
                self._outcomes, training, [at for at in own if passed[at]], derived_seed(seed, number), job
            )
            for number, own in enumerate(self.groups.values())
        }
        return Learned(predictors, passed)

    def _outcomes(
        self, training: Cohort, chosen: list[int], seed: int, job: Job, features: Floats, nuisances: Floats
    ) -> NDArray[np.uint8]:
        people = training.people
        count = int(training.people.modelled.sum())
        of_features = FilledEncoding.learn(training.features.select(chosen))
        of_nuisances = FilledEncoding.learn(training.nuisances, baseline=False)
        columns = of_features.apply(np.vstack([training.features.values[:, chosen], features[:, chosen]]))
        _, means, spreads = standardise(columns[:count])
        windows = Windows.of(
            training.nuisances.take(people.modelled),
            case_rows(people)[:count],
            self.width,
            self.min_class_size,
        )
        split = _Split(
            columns=np.asfortranarray((columns - means) / np.where(spreads > 0, spreads, np.inf)),
            terms=of_nuisances.apply(np.vstack([training.nuisances.values, nuisances])),
            bounds=of_nuisances.bounds.tolist(),
            reference=people.reference,
            windows=windows,
            test_nuisances=windows.placed(nuisances),
            thresholds=f_thresholds(count),
            seed=seed if self.smote else None,
        )
        return _core.adjustment_grid(split, self.sets, job).reshape(-1, len(features)).T

    def learn_with_singles(self, training: Cohort, seed: int, job: Job) -> Learned:
        """Also the calls of each nuisance, then all together, and of each feature, raw and corrected."""
        learned = self.learn(training, seed, job)
        design = Design(training)
        preparation, rows = design.preparation, training.people.modelled
        of_nuisances = preparation.nuisances
        uncorrected = preparation.replacing(Correction)
        blocks = [of_nuisances.columns_of([at]) for at in range(len(training.nuisances.names))]
        blocks.append([column for block in blocks for column in block])
        lines = [
            least_squares(design.nuisances[rows][:, block], case_rows(design), seed if self.smote else None)
            for block in blocks
        ]
        own = design.columns_of(training.features.schema.numeric)

        def alone(_: Floats, nuisances: Floats) -> NDArray[np.bool_]:
            terms = of_nuisances.apply(nuisances)
            return np.column_stack(
                [above_half(terms[:, block], line) > 0 for block, line in zip(blocks, lines, strict=True)]
            )

        singles: dict[str, Predictor] = {
            NUISANCES_ALONE: alone,
            SINGLE_RAW: lambda features, nuisances: _nearer_mean(
                design.scored.columns[rows], case_rows(design), uncorrected.apply(features, nuisances)
            )[:, own],
            SINGLE_CORRECTED: lambda features, nuisances: _nearer_mean(
                design.prepared[rows], case_rows(design), preparation.apply(features, nuisances)
            )[:, own],
        }
        return Learned({**learned.predictors, **singles}, learned.note)
