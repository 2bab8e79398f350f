"""Training rows for a search whose model will give risks: each feature counts for what it adds."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from evopanel import _core
from evopanel._data.variables import at_most_two_values
from evopanel._preprocessing.design import Design, Scored
from evopanel._preprocessing.pipeline import Block, Preparation, Recipe, for_risks
from evopanel._utils.arguments import Floats
from evopanel._utils.arrays import (
    basis_of,
    fill_gaps,
    known_means,
    known_ranges,
    partial_out,
    standardise,
    weighted_sum,
)

# A prior SD of 2 for the log odds of one SD, or of a level. It matters only where a level has one class.
_NUISANCE_RIDGE = 0.25
# A yes/no column has this SD, as a share of its range, when a fifth of people have one value.
_LEAST_SCALE_OF_A_LEVEL = 0.4
# A column that the nuisances nearly explain should not have its crumbs blown up to a full SD.
_LEAST_SCALE_LEFT = 0.3
_COMMON_OUTCOME = 0.2


@dataclass(frozen=True)
class _Residuals:
    preparation: Preparation
    columns: Floats
    """Standardised, for all rows, with a spare column for the nuisances' own score."""
    spreads: Floats
    """Before they were standardised."""
    scales: Floats


@dataclass(frozen=True)
class RiskDesign(Design):
    """In `standardised`, the nuisances and sites are partialled out over cases and controls together.

    So no column can gain by standing in for them, whatever the correction made of it.
    """

    recipe: ClassVar[Recipe] = staticmethod(for_risks)

    @property
    def _clipped_share(self) -> float:
        """Less for a rare outcome, whose cases might all lie in the tail."""
        share = min(float(np.mean(self.outcome.strata == stratum)) for stratum in self.outcome.needed_strata)
        return self.clip * min(1.0, share / _COMMON_OUTCOME)

    @cached_property
    def given_ridges(self) -> Floats:
        terms = self.given_terms
        spreads = standardise(terms)[2]
        scales = np.where(at_most_two_values(terms), known_ranges(terms), spreads)
        return _NUISANCE_RIDGE * ridge_factors(scales, spreads)

    @cached_property
    def visits(self) -> float:
        """The mean number of classified rows of a person."""
        subjects = self.people.subjects[self.people.modelled]
        return len(subjects) / len(np.unique(subjects))

    @cached_property
    def _basis(self) -> Floats:
        return basis_of(self.given_terms)

    @cached_property
    def _residuals(self) -> _Residuals:
        spreads, scales = [], []
        classified = self.people.modelled

        def finish(block: Block) -> Floats:
            columns, own_spreads, own_scales = self._partial_out(block)
            spreads.append(own_spreads)
            scales.append(own_scales)
            if classified.all():
                return columns
            everyone = np.zeros(block.columns.shape, order="F")
            everyone[classified] = columns
            return everyone

        preparation, columns = self._learn(finish, spare=1)
        return _Residuals(preparation, columns, np.concatenate(spreads), np.concatenate(scales))

    @property
    def preparation(self) -> Preparation:
        return self._residuals.preparation

    def _partial_out(self, block: Block) -> tuple[Floats, Floats, Floats]:
        raw = self._modelled(block.raw)
        ranges = known_ranges(raw)
        columns, _, spreads = standardise(self._modelled(block.columns))
        spreads[ranges == 0] = 0.0
        least = np.where(at_most_two_values(raw), _LEAST_SCALE_OF_A_LEVEL * ranges, 0.0)
        if self.given_terms.shape[1]:
            columns, _, shares = standardise(partial_out(columns, self._basis))
            # Judged on the raw values, since the log of age is no straight line in age.
            left = partial_out(standardise(fill_gaps(raw, known_means(raw)))[0], self._basis)
            is_explained = np.minimum(shares, known_ranges(left)) <= _core.EXPLAINED
            spreads = np.where(is_explained, 0.0, spreads * shares)
            before = self._modelled(block.uncorrected)
            spreads_before = standardise(fill_gaps(before, known_means(before)))[2]
            least = np.maximum(least, _LEAST_SCALE_LEFT * spreads_before)
        columns[:, spreads == 0] = 0.0
        known = np.maximum(1 - np.count_nonzero(np.isnan(raw), axis=0) / len(raw), 1 / len(raw))
        return columns, spreads, np.maximum(spreads / np.sqrt(known), least)

    @cached_property
    def _scaled(self) -> tuple[Floats, Floats]:
        return self._residuals.columns[:, :-1], self._residuals.spreads

    @property
    def scales(self) -> Floats:
        """The step of each prepared column over which a slope is expected to be moderate.

        It is the SD of the known values, and more for a rare level. By its plain SD, a rare level or a
        nearly empty column would be allowed a huge slope on the evidence of a few people.
        """
        return self._residuals.scales

    @cached_property
    def penalties(self) -> Floats:
        return ridge_factors(self.scales, self.spreads)

    @cached_property
    def response(self) -> Floats:
        return partial_out(self.outcome.response, self._basis)

    @cached_property
    def scored(self) -> Scored:
        """The nuisances are in every panel as one column, their log odds, however many sites they hold."""
        columns = self._residuals.columns
        no_nuisances = np.zeros((len(columns), 0), order="F")
        if not self.given_terms.shape[1]:
            return Scored(columns[:, :-1], self.bounds, no_nuisances, self.people)
        slopes = self.outcome.fit(self.given_terms, self.given_ridges).slopes
        columns[self.people.modelled, -1] = weighted_sum(self.given_terms, slopes)
        bounds = np.append(self.bounds, self.bounds[-1:] + 1)
        return Scored(columns, bounds, no_nuisances, self.people, given=(len(self.bounds) - 1,))


def ridge_factors(scales: Floats, spreads: Floats) -> Floats:
    """Turns a ridge on the slope for one scale into one on the slope for one SD."""
    return np.divide(scales, spreads, out=np.ones(len(spreads)), where=(spreads > 0) & (scales > 0)) ** 2
