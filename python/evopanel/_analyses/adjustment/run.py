"""Compares ways of removing nuisance variation, as Koikkalainen et al. (2012) do."""

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evopanel._analyses.adjustment import grid as cells
from evopanel._analyses.adjustment import report
from evopanel._analyses.adjustment.grid import FOLDS, Grid
from evopanel._analyses.adjustment.interactions import interaction_types
from evopanel._analyses.adjustment.result import AdjustmentResult
from evopanel._analyses.common.demographics import demographics
from evopanel._analyses.common.runner import Runner
from evopanel._data.cohort import Cohort
from evopanel._data.diagnosis import case_rows
from evopanel._data.splits import Split
from evopanel._intake.intake import Intake
from evopanel._parallel.jobs import Job
from evopanel._stats.intervals import difference
from evopanel._stats.tests import holm, repeated_split_p
from evopanel._utils.arguments import Floats, Integers, as_list, listing
from evopanel._utils.frames import find_columns
from evopanel._utils.seeds import Stream, derived_seed
from evopanel._validation.evaluator import Evaluation, HeldOut, OuterFolds

_MOST_NUISANCES = 10
# Each test person gets a model of their own, so the work grows with the square of the rows.
_MOST_ROWS = 10_000


def nuisance_sets(cohort: Cohort, sets: Any) -> list[tuple[int, ...]]:
    names = cohort.nuisances.names
    if sets is None:
        if len(names) > _MOST_NUISANCES:
            raise ValueError(
                f"{len(names)} nuisances make {2 ** len(names) - 1:,} sets. Past {_MOST_NUISANCES}, list "
                "those to try in sets."
            )
        return [own for size in range(1, len(names) + 1) for own in combinations(range(len(names)), size)]
    known = pd.Index(names)
    found = {
        tuple(sorted(map(names.index, find_columns(known, own, f"sets, among {listing(names)}"))))
        for own in as_list(sets)
    }
    if not found or () in found:
        raise ValueError(
            'sets must list non-empty sets of the adjust columns, such as [["age"], ["age", "sex"]].'
        )
    return sorted(found, key=lambda own: (len(own), own))


def _correct(held_out: HeldOut, name: str) -> NDArray[np.bool_]:
    called = held_out.scores[name].astype(np.uint8) & cells.CALLED_CASE > 0
    return called == case_rows(held_out.people)[held_out.rows, None]


def _by_split(held_out: HeldOut, flags: NDArray[np.bool_]) -> Floats:
    return np.array(
        [part.mean(axis=0) for part in np.split(flags, np.flatnonzero(np.diff(held_out.folds)) + 1)]
    )


def _balanced(held_out: HeldOut, correct: NDArray[np.bool_]) -> Floats:
    is_case = case_rows(held_out.people)[held_out.rows]
    return (correct[is_case].mean(axis=0) + correct[~is_case].mean(axis=0)) / 2


def _accuracies(held_out: HeldOut, name: str) -> dict[str, Floats]:
    correct = _correct(held_out, name)
    splits = _by_split(held_out, correct)
    return {
        "accuracy": splits.mean(axis=0),
        "standard_error": splits.std(axis=0, ddof=1) / np.sqrt(len(splits)),
        "balanced_accuracy": _balanced(held_out, correct),
    }


def _group_table(held_out: HeldOut, name: str, emptied: float) -> dict[str, Any]:
    splits = _by_split(held_out, _correct(held_out, name))
    flags = held_out.scores[name].astype(np.uint8)
    gains = splits - splits[:, :1]
    corrected_p = repeated_split_p(gains, 1 / (FOLDS - 1))
    return _accuracies(held_out, name) | {
        "gain": gains.mean(axis=0),
        "paper_p": repeated_split_p(gains),
        "corrected_p": corrected_p,
        "adjusted_p": np.r_[1.0, holm(corrected_p[1:])],
        "fallback": (flags & cells.FELL_BACK > 0).mean(axis=0),
        "no_feature": (flags & cells.NO_FEATURE > 0).mean(axis=0),
        "note": f"the filter left no feature in {emptied:.0%} of splits" if emptied else "",
    }


def _best_cells(grid: Grid, held_out: HeldOut) -> list[int]:
    """Each group's cell of highest balanced accuracy. A tie goes to the simpler.

    Plain accuracy would reward a method for giving up and predicting the larger class.
    """
    return [
        int(_balanced(held_out, _correct(held_out, f"group {number}")).round(12).argmax())
        for number in range(len(grid.groups))
    ]


def _choose_within(grid: Grid, outer: Evaluation, split: Split, seed: int, job: Job) -> list[int]:
    training = outer.training(split)
    folds = min(FOLDS, training.people.fewest)
    inner = Evaluation(training, grid.learn, OuterFolds(folds, 1).deal(training.people, seed), seed)
    return _best_cells(grid, inner.run_here(job))


def _gain_error(held_out: HeldOut, gains: Floats) -> float:
    """The standard error, over people, of a difference in balanced accuracy, given the fitted models."""
    is_case = case_rows(held_out.people)[held_out.rows]
    pulls = np.zeros(len(gains))
    for rows in (is_case, ~is_case):
        pulls[rows] = (gains[rows] - gains[rows].mean()) / (2 * rows.sum())
    return float(np.linalg.norm(np.bincount(held_out.people.subjects[held_out.rows], pulls)))


def _simplest_rival(held_out: HeldOut, correct: NDArray[np.bool_], best: int) -> int:
    """The first cell within a standard error of the best, which often owes a further nuisance to luck."""
    scores = _balanced(held_out, correct)
    errors = (_gain_error(held_out, correct[:, best] * 1.0 - correct[:, cell]) for cell in range(best))
    return next((cell for cell, error in enumerate(errors) if scores[best] - scores[cell] <= error), best)


def _nested_gain(held_out: HeldOut, correct: NDArray[np.bool_], cell_of_row: Integers) -> dict[str, float]:
    """Each person is scored in the cell that was chosen without them, by models trained without them."""
    pair = np.c_[correct[:, 0], correct[np.arange(len(correct)), cell_of_row[held_out.rows]]]
    (unadjusted, chosen) = _balanced(held_out, pair)
    gains = pair[:, 1] * 1.0 - pair[:, 0]
    # The variance is doubled, as for the nested AUC, since each person also trains and chooses for others.
    gain, p = difference(chosen - unadjusted, np.sqrt(2) * _gain_error(held_out, gains))
    return {
        "unadjusted": unadjusted,
        "nested": chosen,
        "gain": gain.value,
        "low": gain.low,
        "high": gain.high,
        "p": p,
        "accuracy_gain": gains.mean(),
    }


def _nested_table(grid: Grid, evaluation: Evaluation, held_out: HeldOut, runner: Runner) -> pd.DataFrame:
    splits = evaluation.splits[:FOLDS]
    tasks = [
        partial(
            _choose_within,
            grid,
            evaluation,
            split,
            derived_seed(runner.seed, Stream.CHOICE_OF_ADJUSTMENT, fold),
        )
        for fold, split in enumerate(splits)
    ]
    choices = np.zeros((len(held_out.people.strata), len(grid.groups)), int)
    for (_, test), chosen in zip(splits, runner.run("Choosing within folds", tasks), strict=True):
        choices[test] = chosen
    names = grid.cells(evaluation.cohort.nuisances.names)
    rows = []
    for number, (best, own) in enumerate(zip(_best_cells(grid, held_out), grid.groups.values(), strict=True)):
        correct = _correct(held_out, f"group {number}")
        flags = held_out.scores[f"group {number}"].astype(np.uint8)
        advised = _simplest_rival(held_out, correct, best)
        rows.append(
            names.iloc[advised].to_dict()
            | {"best_of_grid": _balanced(held_out, correct)[best]}
            | _nested_gain(held_out, correct, choices[:, number])
            | {
                "no_feature": (flags[:, advised] & cells.NO_FEATURE > 0).mean(),
                "assessed": _emptied(held_out, own) < 0.5,
            }
        )
    nested = pd.DataFrame(rows, pd.Index(list(grid.groups), name="features"))
    gains = (holm(nested["p"].to_numpy()) < 0.05) & (nested["gain"] > 0) & (nested["method"] != "none")
    # A stratum's majority classifies by the nuisances, and that gain owes nothing to the features.
    alone = _accuracies(held_out, cells.NUISANCES_ALONE)["balanced_accuracy"].max()
    raises = gains & nested["assessed"] & (nested["no_feature"] < 0.5)
    return nested.assign(nuisances_alone=alone, raises=raises, helps=raises & (nested["nested"] > alone))


def _emptied(held_out: HeldOut, features: list[int]) -> float:
    """The share of splits in which the filter left none of these features."""
    return float((~np.array(held_out.notes)[:, features].any(axis=1)).mean())


def _best(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    return table.loc[table.groupby(keys, sort=False)["accuracy"].idxmax()].reset_index(drop=True)


def compare_adjustments(intake: Intake, grid: Grid, splits: int, runner: Runner) -> AdjustmentResult:
    cohort, names = intake.cohort, intake.cohort.features.names
    if (rows := cohort.people.modelled.sum()) > _MOST_ROWS:
        raise ValueError(
            f"Stratification fits a model for each person; the limit is {_MOST_ROWS:,} rows, not {rows:,}."
        )
    # Every fold of a ten-fold deal is a stratified 90/10 split.
    evaluation = Evaluation(
        cohort,
        grid.learn_with_singles,
        OuterFolds(FOLDS, -(-splits // FOLDS)).deal(cohort.people, runner.seed),
        runner.seed,
    )
    held_out = evaluation.gather(runner.run("Comparing adjustments", [*evaluation.tasks]))
    passed = np.array(held_out.notes)
    tables = [
        grid.cells(cohort.nuisances.names).assign(
            **_group_table(held_out, f"group {number}", _emptied(held_out, own))
        )
        for number, own in enumerate(grid.groups.values())
    ]
    table = (
        pd.concat(tables, keys=list(grid.groups), names=["features", None])
        .reset_index("features")
        .reset_index(drop=True)
    )
    counted = table.assign(count=table["nuisances"].map(len))
    survival = [(group, names[at], passed[:, at].mean()) for group, own in grid.groups.items() for at in own]
    numeric = pd.Index([names[at] for at in cohort.features.schema.numeric], name="feature")
    raw, corrected = (_accuracies(held_out, name) for name in (cells.SINGLE_RAW, cells.SINGLE_CORRECTED))
    singles = pd.DataFrame({"raw": raw["accuracy"], "corrected": corrected["accuracy"]}, numeric).assign(
        gain=corrected["accuracy"] - raw["accuracy"],
        balanced_raw=raw["balanced_accuracy"],
        balanced_corrected=corrected["balanced_accuracy"],
    )
    settings = {
        "width": grid.width,
        "min_class_size": grid.min_class_size,
        "smote": grid.smote,
        **vars(grid.prefilter),
    }
    return AdjustmentResult(
        _report=report.parts,
        grid=table,
        nested=_nested_table(grid, evaluation, held_out, runner),
        best_single=_best(table[counted["count"] <= 1], ["features", "method"]),
        best_set=_best(table, ["features", "method"]),
        by_count=_best(counted, ["features", "method", "count"])[
            ["features", "method", "count", "nuisances", "accuracy", "standard_error"]
        ],
        nuisances_alone=pd.DataFrame(
            {name: own[:-1] for name, own in _accuracies(held_out, cells.NUISANCES_ALONE).items()},
            pd.Index(cohort.nuisances.names, name="nuisance"),
        ),
        single_features=singles,
        surviving=pd.DataFrame(survival, columns=["features", "feature", "share_of_splits"]),
        interactions=interaction_types(cohort),
        demographics=demographics(intake),
        rows=intake.rows,
        columns=intake.columns.copy(),
        settings=settings | {"n_splits": len(evaluation.splits), "random_state": runner.seed},
        _intake=intake,
    )
