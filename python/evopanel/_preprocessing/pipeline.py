"""What is learned from training rows to turn variables into model columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evopanel._data.variables import Variables, at_most_two_values
from evopanel._preprocessing.correction import Correction
from evopanel._preprocessing.encoding import Encoding, FilledEncoding, typical_values
from evopanel._preprocessing.imputation import ConstantFill
from evopanel._preprocessing.step import Step
from evopanel._preprocessing.tails import Clipping, Logs
from evopanel._utils.arguments import Flags, Floats, Integers
from evopanel._utils.arrays import known_means
from evopanel._utils.privacy import rounded_down


class Block:
    """A few features while their steps are being learned."""

    def __init__(self, variables: Variables, nuisances: Floats, reference: Flags) -> None:
        self.variables = variables
        self.nuisances = nuisances
        self.reference = reference
        self.encoding = Encoding.of(variables)
        self.raw = self.encoding.apply(variables.values)
        self.steps: list[Step] = []
        self.columns = self.raw
        """After the steps so far."""
        self.uncorrected = self.raw
        """As they were just before correction."""

    def add(self, step: Step) -> None:
        if isinstance(step, Correction):
            self.uncorrected = self.columns
        self.steps.append(step)
        self.columns = step.apply(self.columns, self.nuisances)


type Recipe = Callable[[Block, float], None]
"""Learns a block's steps, given the share to clip."""


def as_published(block: Block, clip: float) -> None:
    """The papers' steps: medians, correction, and any clipping."""
    block.add(ConstantFill(block.encoding.apply(typical_values(block.variables)[None])[0]))
    block.add(Correction.learn(block.columns, block.nuisances, block.reference))
    if clip:
        block.add(Clipping.learn(block.columns, clip, at_most_two_values(block.uncorrected)))


def _limits_for_every_age(block: Block, logs: Logs, clip: float, spared: Flags) -> Clipping:
    """Limits on the raw values that leave room for what the nuisances do to them.

    Plain quantiles would cut the signal off in the oldest people, or at a site with a large offset.
    """
    if not block.nuisances.shape[1]:
        return Clipping.learn(block.raw, clip, spared)
    logged = logs.apply(block.raw, block.nuisances)
    everyone = np.ones(len(logged), bool)
    correction = Correction.learn(logged, block.nuisances, everyone, spares_rare_levels=True)
    expected = correction.expected(block.nuisances)
    around = Clipping.learn(logged - expected, clip, spared)
    return Clipping(
        logs.undo(around.low + expected.min(axis=0)), logs.undo(around.high + expected.max(axis=0))
    )


def for_risks(block: Block, clip: float) -> None:
    """Clipping, logs, correction, and then means. Filled after correction, a gap carries no age."""
    two_valued = at_most_two_values(block.raw)
    logs = Logs.learn(block.raw, two_valued)
    clipping = _limits_for_every_age(block, logs, clip, two_valued)
    # A new value below all those of training might have no log.
    floors = np.where(logs.taken, rounded_down(np.fmin.reduce(block.raw)), np.nan)
    block.add(replace(clipping, low=np.fmax(clipping.low, floors)))
    block.add(logs)
    block.add(Correction.learn(block.columns, block.nuisances, block.reference, spares_rare_levels=True))
    block.add(ConstantFill(known_means(block.columns)))


@dataclass(frozen=True)
class Preparation:
    """The features' encoding, and the fitted steps that follow it."""

    features: Encoding
    nuisances: FilledEncoding
    steps: tuple[Step, ...]

    @classmethod
    def learn(
        cls,
        features: Variables,
        nuisances: Variables,
        reference: Flags,
        *,
        recipe: Recipe = as_published,
        clip: float = 0.0,
        encoding: FilledEncoding | None = None,
        receive: Callable[[Block], None] | None = None,
    ) -> Self:
        """`encoding` is for the nuisances, where their plain main effects will not do.

        Features are learned a block at a time. `receive` gets each finished block, which spares the caller
        a second pass.
        """
        of_nuisances = encoding or FilledEncoding.learn(nuisances, baseline=False)
        terms = of_nuisances.apply(nuisances.values)
        indicated: dict[str, tuple[int, ...]] = {}
        steps_by_block = []
        for variables in features.blocks():
            block = Block(variables, terms, reference)
            recipe(block, clip)
            indicated |= block.encoding.indicated
            steps_by_block.append(block.steps)
            if receive:
                receive(block)
        steps = tuple(parts[0].joined(parts) for parts in zip(*steps_by_block, strict=True))
        return cls(Encoding(features.schema, indicated), of_nuisances, steps)

    def find[Kind: Step](self, kind: type[Kind]) -> Kind | None:
        return next((step for step in self.steps if isinstance(step, kind)), None)

    @property
    def correction(self) -> Correction:
        correction = self.find(Correction)
        assert correction, "every recipe corrects"
        return correction

    def replacing(self, kind: type[Step], *others: Step) -> Self:
        """With `others`, which may be none, in the place of the step of one kind."""
        steps: list[Step] = []
        for step in self.steps:
            steps += others if isinstance(step, kind) else [step]
        return replace(self, steps=tuple(steps))

    def select(self, positions: Sequence[int] | Integers) -> Self:
        columns = self.features.columns_of(positions)
        steps = tuple(step.select(columns) for step in self.steps)
        return type(self)(self.features.select(positions), self.nuisances, steps)

    def apply(self, features: Floats, nuisances: Floats) -> Floats:
        columns = self.features.apply(features)
        terms = self.nuisances.apply(nuisances)
        for step in self.steps:
            columns = step.apply(columns, terms)
        return np.asfortranarray(columns)

    def formulas(self) -> list[str]:
        """Each column, from the user's own."""
        nuisances = [f"[{label}]" for label in self.nuisances.labels()]
        formulas = []
        for column, label in enumerate(self.features.labels()):
            formula = f"[{label}]"
            for step in self.steps:
                formula = step.describe(formula, column, nuisances)
            formulas.append(formula)
        return formulas
