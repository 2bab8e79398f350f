"""The one evaluator: it repeats a whole learning procedure inside outer folds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import batched
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evopanel._data.cohort import Cohort
from evopanel._data.diagnosis import row_weights
from evopanel._data.outcome import EVENT, NO_EVENT, Outcome
from evopanel._data.people import People
from evopanel._data.splits import Plan, Split, StratifiedFolds, training_rows
from evopanel._data.survival import Survival
from evopanel._models.panel import Predictor
from evopanel._parallel.jobs import Job
from evopanel._preprocessing.design import NothingToChooseError
from evopanel._utils.arguments import Flags, Floats, Integers, whole_number
from evopanel._utils.seeds import Stream, derived_seed

# With this many in the smaller group, a panel learns about as much from four fifths of them as from all.
_PLENTY = 2500


@dataclass(frozen=True)
class Learned:
    predictors: Mapping[str, Predictor]
    note: Any = None
    """Whatever else the analysis wants to know of this fold, such as its panel."""


type Procedure = Callable[[Cohort, int, Job], Learned]
"""Learns from training rows and a seed. It is never shown the other rows."""


@dataclass(frozen=True)
class HeldOut:
    """Out-of-fold scores: an entry for each modelled row in each repeat."""

    people: People
    rows: Integers
    folds: NDArray[np.uint32]
    """Numbered through all repeats. Scores compare only within one."""
    repeats: Integers
    scores: dict[str, Floats]
    """A score, or a row of calls, for each entry. A score is NaN where a fold has no such predictor."""
    notes: list[Any] = field(default_factory=list)

    @classmethod
    def of_fixed(cls, people: People, scores: dict[str, Floats]) -> Self:
        """For a model that has seen none of these people: one fold, once."""
        zeros = np.zeros(len(people.strata), np.uint32)
        return cls(people, np.arange(len(zeros)), zeros, zeros, scores)

    @cached_property
    def outcome(self) -> Outcome:
        """That of each entry."""
        return self.people.outcome.take(self.rows)

    @cached_property
    def sets(self) -> NDArray[np.uint32]:
        """Entries are compared only within a set: those of one fold and one site."""
        sites = self.people.sites
        if sites is None:
            return self.folds
        return np.asarray(self.folds * (sites.max() + 1) + sites[self.rows], np.uint32)

    def headcount(self, entries: Flags) -> float:
        """The people behind some entries in an average repeat. Neither repeats nor visits add to it.

        Where some have more visits or weight than others it is Kish's effective number, which is smaller.
        """
        subjects, repeats = self.people.subjects[self.rows][entries], self.repeats[entries]
        weights = row_weights(self)[entries]
        visits = [
            np.bincount(subjects[repeats == repeat], weights[repeats == repeat])
            for repeat in np.unique(repeats)
        ]
        return float(sum(own.sum() ** 2 / (own @ own) for own in visits) / (self.repeats.max() + 1))

    def take(self, entries: Flags) -> Self:
        scores = {name: values[entries] for name, values in self.scores.items()}
        return type(self)(self.people, self.rows[entries], self.folds[entries], self.repeats[entries], scores)

    def seen_as(self, outcome: Outcome) -> Self:
        """The same scores against another outcome of the same rows, without those that it leaves out."""
        if outcome is self.people.outcome:
            return self
        return replace(self, people=replace(self.people, outcome=outcome)).take(outcome.modelled[self.rows])

    @cached_property
    def in_two_groups(self) -> Self:
        """For the measures of probabilities: with follow-up times, of those known at the horizon."""
        return self.seen_as(self.people.outcome.as_two_groups())

    def known_among(self, members: Flags) -> Self:
        """As `in_two_groups`, for measuring some rows. They get weights for their own censoring."""
        outcome = self.people.outcome
        return self.seen_as(outcome.among(members).as_two_groups()) if isinstance(outcome, Survival) else self

    def ranking(self, name: str) -> str:
        """The name of the score by which a model orders people, if that is not their risk."""
        return hazard_of(name) if hazard_of(name) in self.scores else name

    def first_repeat(self) -> Self:
        return self.take(self.repeats == 0)

    def without_nuisances(self, name: str) -> str:
        """The name of a model's score, less any terms for the nuisances."""
        return panel_score_of(name) if panel_score_of(name) in self.scores else name


@dataclass(frozen=True)
class OuterFolds:
    folds: int
    repeats: int

    @classmethod
    def of(cls, people: People, folds: int | None, repeats: int | None, most_repeats: int = 4) -> Self:
        """By default, large cohorts get fewer repeats and folds, since their choice matters little there."""
        count = people.count(EVENT) + people.count(NO_EVENT)
        usual_repeats = most_repeats if count <= 500 else 2
        usual_folds = 10 if people.fewest < _PLENTY else 5
        return cls(
            whole_number("outer_folds", usual_folds if folds is None else folds, 2),
            whole_number("outer_repeats", usual_repeats if repeats is None else repeats, 1, 1000),
        )

    def deal(self, people: People, seed: int) -> list[list[Split]]:
        """The splits of each repeat."""
        plan = Plan(StratifiedFolds(self.folds, self.repeats))
        splits = plan.splits(people, derived_seed(seed, Stream.OUTER_SPLITS))
        return [list(repeat) for repeat in batched(splits, self.folds, strict=True)]


class Evaluation:
    """The tasks of one nested cross-validation, for the caller to run, and the gathering of their results."""

    def __init__(
        self, cohort: Cohort, procedure: Procedure, repeats: Sequence[Sequence[Split]], seed: int
    ) -> None:
        """The test rows of one repeat's splits must not overlap."""
        self.cohort = cohort
        self.procedure = procedure
        self.repeats = repeats
        self.splits = [split for repeat in repeats for split in repeat]
        self._repeat_of_fold = np.repeat(np.arange(len(repeats)), [len(repeat) for repeat in repeats])
        self.tasks = [
            partial(self._fold, split, derived_seed(seed, Stream.OUTER_FOLD, fold))
            for fold, split in enumerate(self.splits)
        ]

    def training(self, split: Split) -> Cohort:
        return self.cohort.take(training_rows(self.cohort.people, split))

    def _fold(self, split: Split, seed: int, job: Job) -> tuple[dict[str, Floats], Any]:
        job.report(0)
        cohort = self.cohort
        test = split[1]
        try:
            learned = self.procedure(self.training(split), seed, job)
        except NothingToChooseError as error:
            raise ValueError(
                f"An outer fold has nothing to choose from, as when a feature varies in only a person or "
                f"two. {error}"
            ) from None
        job.report(0)
        features = cohort.features.take(test).values
        nuisances = cohort.nuisances.values[test]
        return {
            name: predict(features, nuisances) for name, predict in learned.predictors.items()
        }, learned.note

    def run_here(self, job: Job) -> HeldOut:
        """For an evaluation that is itself one task of a larger job."""
        return self.gather([task(job) for task in self.tasks])

    def gather(self, results: list[tuple[dict[str, Floats], Any]]) -> HeldOut:
        tests = [test for _, test in self.splits]
        folds = np.repeat(np.arange(len(tests), dtype=np.uint32), [len(test) for test in tests])
        scores: dict[str, Floats] = {}
        for fold, (of_fold, _) in enumerate(results):
            for name, values in of_fold.items():
                if name not in scores:
                    absent = np.nan if values.dtype == float else 0
                    scores[name] = np.full((len(folds), *values.shape[1:]), absent, values.dtype)
                scores[name][folds == fold] = values
        notes = [note for _, note in results]
        return HeldOut(
            self.cohort.people, np.concatenate(tests), folds, self._repeat_of_fold[folds], scores, notes
        )


PANEL, ABOVE_CUTOFF = "panel", "above cut-off"
"""The names of a panel's log odds, and of their distance from the fold's own cut-off."""
ZONE_CUTOFFS = "zone cut-offs"
"""The name of the fold's two cut-offs, as log odds. Each of its entries has both."""


def panel_score_of(name: str) -> str:
    return f"{name}, panel score"


def hazard_of(name: str) -> str:
    return f"{name}, log hazard ratio"
