"""Moves a model to another site, or to another share of cases."""

import warnings
from dataclasses import replace

import numpy as np
import scipy
from scipy.special import expit, logit

from evopanel._data.cohort import Cohort
from evopanel._data.outcome import EVENT
from evopanel._data.variables import at_most_two_values
from evopanel._intake.checks.refusals import FEWEST_PEOPLE
from evopanel._intake.columns.levels import digest_of
from evopanel._models.cox import CoxModel
from evopanel._models.risk import RiskModel
from evopanel._preprocessing.correction import Correction
from evopanel._preprocessing.encoding import FilledEncoding, SiteEncoding
from evopanel._preprocessing.tails import Clipping, Logs
from evopanel._saved_model.format import Contents
from evopanel._saved_model.labelled import Labelled
from evopanel._saved_model.origin import Origin, Sites, share_of_cases, with_gaps
from evopanel._utils.arguments import Floats, listing
from evopanel._utils.arrays import known_means
from evopanel._validation.follow_up import follow_up_of

_ROUNDS = 8
_FEWEST_VALUES = 5


def _parts(contents: Contents) -> tuple[RiskModel, Origin]:
    if not isinstance(contents.fitted, RiskModel):
        raise ValueError("Only a model of risk can be adapted, and an OPLS score is no risk.")
    if contents.origin is None:
        raise ValueError("This model holds too little of its study to be adapted. Run the study again.")
    return contents.fitted, contents.origin


def _at_the_average_site(model: RiskModel) -> RiskModel:
    """An adapted model serves one site, so the site is no longer a nuisance."""
    preparation = model.preparation
    nuisances, correction = preparation.nuisances, preparation.correction
    if not isinstance(nuisances, SiteEncoding):
        return model
    others, count = nuisances.select(range(len(nuisances.schema.names) - 1)), nuisances.bounds[-2]
    # The correction is centred on the reference group, which is the average site.
    rest = Correction(correction.centres[:count], correction.levels, correction.slopes[:count])
    encoding = FilledEncoding(others.schema, others.indicated, nuisances.fill[:-1])
    return replace(model, preparation=replace(preparation.replacing(Correction, rest), nuisances=encoding))


def _nuisances(model: RiskModel, cohort: Cohort) -> Floats:
    """Less the site, once the model has dropped it."""
    return cohort.nuisances.values[:, : len(model.preparation.nuisances.schema.names)]


def _shifted(model: RiskModel, offsets: Floats) -> RiskModel:
    """For a site whose columns are higher by `offsets`. The limits move too, or they would cut signal."""
    preparation = model.preparation
    correction, logs, clipping = preparation.correction, preparation.find(Logs), preparation.find(Clipping)
    assert logs, "a model of risk has this step"
    assert clipping, "and this one"
    low, high = (
        logs.undo(logs.apply(limit[None], np.zeros((1, 0)))[0] + offsets)
        for limit in (clipping.low, clipping.high)
    )
    moved = replace(correction, levels=correction.levels + offsets)
    return replace(
        model, preparation=preparation.replacing(Clipping, Clipping(low, high)).replacing(Correction, moved)
    )


def _with_local_offsets(contents: Contents, healthy: Cohort) -> Contents:
    """Shifts each amount until the local healthy people match the study's reference group."""
    model, origin = _parts(contents)
    if (count := len(np.unique(healthy.people.subjects))) < FEWEST_PEOPLE:
        raise ValueError(f"adapt needs at least {FEWEST_PEOPLE} healthy people, and {count} can be used.")
    features = healthy.features.values
    is_measured = np.isfinite(features).sum(axis=0) >= _FEWEST_VALUES
    unmeasured = np.array(model.panel, object)[~is_measured].tolist()
    few = listing(unmeasured)
    if is_measured.mean() < 0.5:
        raise ValueError(f"Under {_FEWEST_VALUES} healthy people have a value for {few}, most of the panel.")
    if not is_measured.all():
        message = f"Under {_FEWEST_VALUES} healthy people have a value for {few}, so that is not adapted."
        warnings.warn(message, stacklevel=4)
    model = _at_the_average_site(model)
    nuisances = _nuisances(model, healthy)
    # If a gene or a symptom is commoner here, that is a fact about the people and not about the measurement.
    is_amount = ~at_most_two_values(model.preparation.features.apply(features))
    is_amount &= np.repeat(is_measured, np.diff(model.preparation.features.bounds))
    for _ in range(_ROUNDS):
        offsets = known_means(with_gaps(model, features, nuisances)) - origin.reference_means
        model = _shifted(model, np.where(is_amount, offsets, 0.0))
    amounts = {name for name, known in contents.ranges.items() if not known.two_valued}
    return replace(contents, fitted=model, unadapted=tuple(name for name in unmeasured if name in amounts))


def _with_intercept_shift(contents: Contents, shift: float, prevalence: float) -> Contents:
    """The cut-offs move too, so that the same people are ruled out and in."""
    model, origin = _parts(contents)
    cutoffs: Floats = np.r_[model.cutoff, model.zone_cutoffs]
    cutoffs = (
        1 - (1 - cutoffs) ** np.exp(shift) if isinstance(model, CoxModel) else expit(logit(cutoffs) + shift)
    )
    model = replace(
        model, intercept=model.intercept + shift, cutoff=float(cutoffs[0]), zone_cutoffs=cutoffs[1:]
    )
    return replace(contents, fitted=model, origin=replace(origin, prevalence=prevalence))


def for_prevalence(contents: Contents, prevalence: float, healthy: Cohort | None = None) -> Contents:
    """By Bayes' rule, which assumes that cases and controls each look as they did in the study.

    Local `healthy` people relax that. Without them, an older clinic's higher prevalence would count twice.
    """
    model, origin = _parts(contents)
    if isinstance(model, CoxModel):
        raise ValueError(
            "A prevalence cannot move a model of follow-up times. Give local people's follow-up."
        )
    prior = logit(origin.prevalence)
    if healthy:
        prior = (
            model.linear(healthy.features.values, _nuisances(model, healthy)).mean()
            - origin.evidence_in_controls
        )
    return _with_intercept_shift(contents, float(logit(prevalence) - prior), prevalence)


def _with_local_intercept(contents: Contents, cohort: Cohort) -> Contents:
    """Makes the mean risk of the local people equal their share of cases."""
    model, _ = _parts(contents)
    features = cohort.features.values
    nuisances = _nuisances(model, cohort)
    if isinstance(model, CoxModel):
        cohort = cohort.with_horizon(model.horizon)
        model = _with_local_competing_hazard(model, cohort, nuisances)
    share = share_of_cases(cohort.people)

    def excess(shift: float) -> float:
        return float(
            replace(model, intercept=model.intercept + shift).output(features, nuisances).mean() - share
        )

    return _with_intercept_shift(
        replace(contents, fitted=model), scipy.optimize.brentq(excess, -30, 30), share
    )


def _with_local_competing_hazard(model: CoxModel, cohort: Cohort, nuisances: Floats) -> CoxModel:
    """Scaled by the ratio of observed to expected competing events, if there are enough of them."""
    outcome = follow_up_of(cohort.people)
    observed = (outcome.competes & (outcome.times <= model.times[-1])).sum()
    if not len(model.competing) or observed < FEWEST_PEOPLE:
        return model
    linear = model.competing[0] + model.terms(cohort.features.values, nuisances) @ model.competing[1:]
    expected = np.exp(linear) @ np.interp(outcome.times, model.times, model.competing_hazards)
    return replace(model, competing_hazards=model.competing_hazards * observed / expected)


def for_local_people(contents: Contents, local: Labelled, prevalence: float | None) -> Contents:
    """Labels choose the healthy rows and set the intercept. No case takes part in the offsets."""
    model, _ = _parts(contents)
    cohort, names = local.cohort, local.site_names
    if len(names) > 1:
        raise ValueError(f"adapt takes one site at a time, and these rows are from {listing(names, 4)}.")
    # With follow-up times the reference group is everyone, whose differences between sites may be real.
    has_offsets = not isinstance(model, CoxModel) or isinstance(model.preparation.nuisances, SiteEncoding)
    healthy = cohort.take(cohort.people.reference)
    if has_offsets:
        contents = _with_local_offsets(contents, healthy)
    cases = cohort.people.count(EVENT)
    if prevalence is not None:
        contents = for_prevalence(contents, prevalence, healthy)
    elif cases or not has_offsets:
        if cases < FEWEST_PEOPLE:
            raise ValueError(
                f"These rows have {cases} cases, and it takes {FEWEST_PEOPLE} to set the risks. Give more"
                + (", leave them out, or give prevalence." if has_offsets else ".")
            )
        contents = _with_local_intercept(contents, cohort)
    sites = Sites(contents.sites.column, [digest_of(names[0])]) if contents.sites and names else None
    return replace(contents, sites=sites)
