"""The reference model: the best guess at each training row's risk, from all the features.

It is far too large to take to a clinic. A panel is the few features that imitate it best, and the panel's
coefficients are fitted to its probabilities and not to the labels. docs/methods.md has the reasons.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from evopanel._preprocessing.design import Design
from evopanel._preprocessing.risk_design import RiskDesign
from evopanel._search.genetic import Runs
from evopanel._search.imitation import Target
from evopanel._stats.fit import Fit
from evopanel._stats.ridge import Ridge
from evopanel._utils.arguments import Flags, Floats
from evopanel._utils.arrays import basis_of, partial_out, spans

_RIDGES_PER_COLUMN = np.logspace(-2, 2, 17)
# Left-out likelihoods are noisy, so they are tempered before they become weights.
_TEMPERATURE = 4.0
_CALIBRATION_RIDGE = 0.25
# On noise the risks flatten, but people stay ranked.
_LEAST_SLOPE = 0.02
# A row's fitted score has seen its label, and its left-out score is noisy. Its probability uses both.
_LEFT_OUT_SHARE = 0.6
_LEAST_SHRINKAGE = 0.2
# At this power, a weight counts only when it is near 1.
_CLEAR_WIN = 5


@dataclass(frozen=True)
class _Member:
    """One of the models that are averaged. It is scaled so that its left-out scores have an SD of 1."""

    slopes: Floats
    left_out: Floats

    @classmethod
    def of(cls, slopes: Floats, left_out: Floats, known: Floats) -> Self:
        """Only what a model adds to the `known` terms counts."""
        left_out = partial_out(left_out, known)
        spread = left_out.std()
        if spread < 1e-12:
            return cls(np.zeros_like(slopes), np.zeros_like(left_out))
        return cls(slopes / spread, left_out / spread)


def _average_of_runs(design: RiskDesign, runs: Runs, subsamples: Flags) -> tuple[Floats, Floats]:
    """The mean slopes, and each row's mean score from the runs that did not see it, if there are any."""
    columns = design.standardised
    # Beside strong nuisances, every run may have chosen no feature.
    fitted = np.array([(run, *pair) for run, own in enumerate(runs.slopes) for pair in own]).reshape(-1, 3)
    fitted = fitted[fitted[:, 1] < columns.shape[1]]
    run_of, column_of, values = fitted[:, 0].astype(int), fitted[:, 1].astype(int), fitted[:, 2]
    used, place = np.unique(column_of, return_inverse=True)
    by_run = np.zeros((len(subsamples), len(used)))
    by_run[run_of, place] = values
    unseen = ~subsamples.compress(design.people.modelled, axis=1)
    scores = [
        np.einsum("ij,ij->j", by_run @ columns[span][:, used].T, unseen[:, span])
        for span in spans(len(columns), max(by_run.shape))
    ]
    with np.errstate(invalid="ignore"):
        left_out = np.concatenate(scores) / unseen.sum(axis=0)
    return np.bincount(column_of, values, columns.shape[1]) / len(subsamples), left_out


def _completed(left_out: Floats, stand_ins: Floats) -> Floats:
    """With few runs or few cases, every run sees some rows. They take scores of SD 1 from another model."""
    known = left_out[np.isfinite(left_out)]
    spread = np.sqrt((known**2).mean()) if len(known) else 0.0
    return np.where(np.isfinite(left_out), left_out, spread * stand_ins)


def _ridge(design: RiskDesign, known: Floats) -> Ridge:
    """With its slopes on the columns of `standardised`."""
    columns = design.standardised.copy("F") if design.always else design.standardised
    for span in spans(columns.shape[1], len(columns)) if design.always else []:
        columns[:, span] = partial_out(columns[:, span], known)
    subjects = design.people.subjects[design.people.modelled]
    ridges = columns.shape[1] * _RIDGES_PER_COLUMN
    return Ridge.fit(columns, design.penalties**-0.5, design.outcome.response, ridges, known, subjects)


class _Calibration:
    """Regressions of the outcome on a score, beside what is known without any search."""

    def __init__(self, design: RiskDesign) -> None:
        always = design.columns_of(design.always)
        self.outcome = design.outcome
        self.known = np.c_[design.given_terms, design.standardised[:, always]]
        self.ridges = np.r_[design.given_ridges, always_ridge(design) * design.penalties[always]]
        self.visits = design.visits

    def _fit(self, scores: Floats) -> Fit:
        return self.outcome.fit(np.c_[self.known, scores], np.r_[self.ridges, _CALIBRATION_RIDGE])

    def log_likelihood(self, left_out: Floats) -> float:
        """A person counts once. A score that points the wrong way is worth as much as none."""
        fit = self._fit(left_out)
        if fit.coefficients[-1] <= 0:
            fit = self.outcome.fit(self.known, self.ridges)
        return -fit.deviance / 2 / self.visits

    def slope(self, left_out: Floats) -> float:
        """Shrunk by its own uncertainty, as by James and Stein, so that luck gives little spread."""
        fit = self._fit(left_out)
        slope = fit.coefficients[-1]
        if slope <= 0:
            return _LEAST_SLOPE
        variance = self.visits * fit.standard_errors[-1] ** 2
        return max(_LEAST_SLOPE, float(slope - variance / slope))

    def completed(self, scores: Floats) -> Floats:
        """With the intercept and the known terms fitted around some scores."""
        fit = self.outcome.fit(self.known, self.ridges, scores)
        return np.asarray(fit.coefficients[0] + self.known @ fit.slopes + scores)


def always_ridge(design: Design) -> float:
    """Nobody selected these features, so they need little shrinking, but more as there are more."""
    return float(len(design.columns_of(design.always)))


@dataclass(frozen=True)
class Reference:
    target: Target
    linear: Floats
    """Its calibrated linear predictor, for each training row."""
    ridge_slopes: Floats
    """Those of the ridge alone, which is also a baseline."""

    @classmethod
    def learn(cls, design: RiskDesign, runs: Runs, subsamples: Flags) -> Self:
        """From the models that searches made on their subsamples."""
        calibration = _Calibration(design)
        known = basis_of(calibration.known)
        ridge = _ridge(design, known)
        of_ridge = _Member.of(ridge.slopes, ridge.left_out, known)
        mean_slopes, left_out = _average_of_runs(design, runs, subsamples)
        of_runs = _Member.of(mean_slopes, _completed(left_out, of_ridge.left_out), known)

        lead = calibration.log_likelihood(of_runs.left_out) - calibration.log_likelihood(of_ridge.left_out)
        weight = float(expit(lead / _TEMPERATURE))
        blend = _Member.of(
            weight * of_runs.slopes + (1 - weight) * of_ridge.slopes,
            weight * of_runs.left_out + (1 - weight) * of_ridge.left_out,
            known,
        )

        slopes = blend.slopes.copy()
        slopes[design.columns_of(design.always)] = 0.0
        scores = partial_out(design.standardised @ slopes, known)
        # Where the searches clearly win, a few features carry the signal, and their slopes name them.
        shrinkage = _LEAST_SHRINKAGE + (1 - _LEAST_SHRINKAGE) * weight**_CLEAR_WIN
        fair_scores = scores + _LEFT_OUT_SHARE * (blend.left_out - scores)
        linear = calibration.completed(calibration.slope(blend.left_out) * fair_scores)
        return cls(Target(slopes, scores, shrinkage), linear, ridge.slopes)
