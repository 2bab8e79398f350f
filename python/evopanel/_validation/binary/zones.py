"""What two cut-offs achieve: who is ruled out, who is ruled in, and who is left in the grey zone."""

from dataclasses import asdict

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from evopanel._data.diagnosis import case_rows, row_weights
from evopanel._models.cutoffs import ZONE_COUNT, zone_numbers
from evopanel._stats.intervals import Estimate, ratio, weighted_mean, wilson
from evopanel._utils.arguments import Flags, Floats, Integers
from evopanel._validation.binary.risk import refitted_share
from evopanel._validation.evaluator import PANEL, ZONE_CUTOFFS, HeldOut


def _cutoffs(held_out: HeldOut, final: Floats) -> Floats:
    """Those of each entry. If the final model has one cut-off, each fold is judged with one too."""
    cutoffs = held_out.scores[ZONE_CUTOFFS]
    return cutoffs if final[0] < final[1] else cutoffs.mean(axis=1, keepdims=True).repeat(2, axis=1)


def held_out_zones(held_out: HeldOut, final: Floats) -> Integers:
    return zone_numbers(held_out.scores[PANEL], *_cutoffs(held_out, final).T)


def _shares(held_out: HeldOut, final: Floats, among: Flags) -> list[Estimate]:
    """Of some entries, in each zone."""
    weights, people = row_weights(held_out)[among], held_out.headcount(among)
    totals = np.bincount(held_out_zones(held_out, final)[among], weights, ZONE_COUNT)
    values = (totals / weights.sum()).clip(0, 1).tolist()
    if not held_out.folds.any():
        return [wilson(value, people) for value in values]
    of_folds = _cutoffs(held_out, final)[np.unique(held_out.folds, return_index=True)[1]]
    below = np.searchsorted(np.sort(held_out.scores[PANEL][among]), of_folds) / among.sum()
    by_cutoffs = np.diff(below, prepend=0, append=1)
    return [refitted_share(value, people, own) for value, own in zip(values, by_cutoffs.T, strict=True)]


def _complement(share: Estimate) -> Estimate:
    return Estimate(1 - share.value, 1 - share.high, 1 - share.low)


def risk_after(likelihood_ratio: float | Floats, prevalence: float | Floats) -> Floats:
    """Bayes' rule."""
    with np.errstate(divide="ignore"):
        return np.asarray(expit(logit(prevalence) + np.log(likelihood_ratio)))


def zone_table(held_out: HeldOut, final: Floats, prevalence: float | None) -> pd.DataFrame:
    """`final` has the model's own cut-offs, as probabilities."""
    is_case = case_rows(held_out)
    if prevalence is None:
        prevalence = float(np.average(is_case, weights=row_weights(held_out)))
    cases, controls = _shares(held_out, final, is_case), _shares(held_out, final, ~is_case)
    shares = [weighted_mean(*pair, prevalence) for pair in zip(cases, controls, strict=True)]
    if final[0] == final[1]:
        shares[1] = Estimate(0.0, 0.0, 0.0)
    negative, positive = ratio(cases[0], controls[0]), ratio(cases[2], controls[2])
    risk_if_out, risk_if_in = (
        Estimate(*risk_after(np.array([own.value, own.low, own.high]), prevalence).tolist())
        for own in (negative, positive)
    )
    measures = {
        "sensitivity": _complement(cases[0]),
        "specificity": _complement(controls[2]),
        "negative_likelihood_ratio": negative,
        "positive_likelihood_ratio": positive,
        "prevalence": Estimate(prevalence, np.nan, np.nan),
        "ruled_out": shares[0],
        "grey_zone": shares[1],
        "ruled_in": shares[2],
        "npv": _complement(risk_if_out),
        "ppv": risk_if_in,
        "lower_cutoff": Estimate(final[0], np.nan, np.nan),
        "upper_cutoff": Estimate(final[1], np.nan, np.nan),
    }
    rows = {name: asdict(estimate) for name, estimate in measures.items()}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("measure")


def predictive_values(zones: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The PPV of ruling in and the NPV of ruling out, with their intervals, at each prevalence."""
    prevalences = pd.Index(np.arange(1, 100) / 100, name="prevalence")
    negative, positive = (
        pd.DataFrame(
            risk_after(zones.loc[name].to_numpy(float), prevalences.to_numpy()[:, None]),
            prevalences,
            zones.columns,
        )
        for name in ("negative_likelihood_ratio", "positive_likelihood_ratio")
    )
    return {"ppv": positive, "npv": (1 - negative).rename(columns={"low": "high", "high": "low"})}
