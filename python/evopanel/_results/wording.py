"""Sentences that several results share, and the verdict."""

from bisect import bisect
from collections.abc import Sequence

import numpy as np
import pandas as pd

from evopanel._intake.accounting import left_out_of
from evopanel._intake.intake import Intake
from evopanel._stats.intervals import Estimate
from evopanel._stats.pooling import FEWEST_TO_POOL
from evopanel._utils.arguments import listing
from evopanel._utils.words import counted, joined
from evopanel._validation.sites import FEWEST_IN_A_GROUP, NewSite
from evopanel._validation.verdict import CHANCE, Finding

_ENOUGH_SITES = 5
_SLIGHT_ERROR = 0.05
_SLIGHT_SLOPE_ERROR = 0.1
_GRADES = ("poor", "moderate", "good", "excellent")
_GRADE_FLOORS = (0.7, 0.8, 0.9)
FOLLOW_UP_GROUPS = {"cases": "events", "controls": "censored", "competing": "competing events"}
AFTER_SELECTION = (
    "Fitted after selection, on the people who chose the features: the odds ratios are too far from 1, the "
    "intervals too narrow and the p-values too small."
)
MISCLASSIFIED = (
    "Each person was classified by models that had not seen them, and counts once. The adjusted p allows "
    "for the number of tests. A test rests on few people if a group or an expected count is under five."
)
MEASURES = (
    "The predictive values (PPV, NPV) and the probabilities hold only at this prevalence. A Brier score is "
    "better the further it is below that of the prevalence. A calibration slope under 1 means too "
    "confident, and an intercept above 0 means risks that are too low."
)


def one_of(name: str, wanted: str | None, known: list[str], usual: str) -> str:
    """An optional argument that names a model, a block or a group."""
    if wanted is not None and wanted not in known:
        raise ValueError(f"{name} must be one of {listing(known)}, not {wanted!r}.")
    return usual if wanted is None else wanted


def count_fact(rows: pd.DataFrame) -> dict[str, str]:
    parts = [
        f"{count} {use}" if count == people else f"{count} from {people} {use}"
        for use, count, people in rows[["rows", "people"]].dropna().itertuples()
    ]
    if left_out := sum(left_out_of(rows).values()):
        parts.append(f"{left_out} left out")
    return {"Rows": ", ".join(parts)}


def left_out_fact(rows: pd.DataFrame) -> dict[str, str]:
    reasons = [f"{count} ({reason})" for reason, count in left_out_of(rows).items()]
    return {"Left out": "; ".join(reasons)} if reasons else {}


def auc_facts(auc: Estimate, matched: Estimate | None) -> dict[str, str]:
    return {"AUC": str(auc)} | ({"Matched AUC": str(matched)} if matched else {})


def rates_fact(measures: pd.Series) -> dict[str, str]:
    return {
        "At the cut-off": ", ".join(f"{name} {measures[name]:.2f}" for name in ("sensitivity", "specificity"))
    }


def permutation_p(p: float, count: int) -> str:
    """If no shuffle did as well, p is only the least that so many can give."""
    if round(p * (count + 1)) == 1:
        return f"none of {count:,} shuffles did as well, so p is at most 1 in {count + 1:,}"
    return f"p = {p:.3g}, from {count:,} shuffles"


def calibration_slope(measures: pd.DataFrame) -> str:
    slope = Estimate(*measures.loc["calibration_slope"])
    if np.isnan(slope.value):
        return str(slope)
    if np.isnan(slope.low):
        return f"{slope.value:.2f} (too few people, or too little signal, for an interval)"
    return brief(slope)


def miscalibration(measures: pd.DataFrame) -> str:
    """A sentence, if the risks are clearly too high or too low on the whole."""
    intercept = Estimate(*measures.loc["calibration_intercept"])
    if not (intercept.low > 0 or intercept.high < 0):
        return ""
    return f"Its risks are too {'low' if intercept.value > 0 else 'high'} here, and need to be adapted."


def wrong_slope(measures: pd.DataFrame) -> Estimate | None:
    """The calibration slope, if it is clearly not 1, and not near it either."""
    slope = Estimate(*measures.loc["calibration_slope"])
    is_wrong = (slope.low > 1 or slope.high < 1) and abs(slope.value - 1) >= _SLIGHT_SLOPE_ERROR
    return slope if is_wrong else None


def spread_fault(slope: float) -> str:
    return "too close to the average" if slope > 1 else "too extreme"


def wrong_spread(slope: Estimate) -> str:
    return f"The risks are {spread_fault(slope.value)}: the calibration slope is {brief(slope)}."


def brief(estimate: Estimate) -> str:
    return f"{estimate.value:.2f} (95% interval {estimate.low:.2f} to {estimate.high:.2f})"


def grade(concordance: Estimate) -> str:
    """A word for each end of the interval, as it is printed."""
    low, high = (_GRADES[bisect(_GRADE_FLOORS, round(end, 2))] for end in (concordance.low, concordance.high))
    return low if low == high else f"{low} to {high}"


def new_people(intake: Intake) -> str:
    return "new people at these sites, compared within each site," if intake.site else "new people"


def against_signal(finding: Finding, what: str, rival: str, task: str, evidence: str) -> str:
    """The verdict where no signal was shown. `task` is such as "predicting the event"."""
    if finding == Finding.NOTHING_ADDED:
        return (
            f"The chosen features were not shown to do better than {rival} at {task}. {evidence} "
            "None of them should be reported as a finding."
        )
    doubt = " The permutation test did not confirm this." if finding == Finding.UNCONFIRMED else ""
    return (
        f"The {what} was not shown to be better than {rival} at {task}. {evidence}{doubt} "
        "Its features should not be reported as findings."
    )


def verdict(
    finding: Finding,
    *,
    what: str,
    intake: Intake,
    auc: Estimate,
    matched: Estimate | None,
    nuisances: Estimate | None,
    gain: Estimate | None,
) -> str:
    """Two or three sentences that say whether the panel has shown signal. `gain` is over the `nuisances`."""
    names, groups = intake.adjusted_for, intake.labels.both_groups
    if finding == Finding.CANNOT_TELL:
        return (
            f"This study cannot tell whether the {what} separates {groups}. The groups barely overlap in "
            f"{names}, so its AUC of {brief(auc)} may come from that difference alone."
        )
    evidence = f"The AUC expected in {new_people(intake)} is {brief(auc)}"
    evidence += f", and {brief(matched)} with the groups balanced for {names}." if matched else "."
    if finding != Finding.SIGNAL:
        rival = f"{names} alone" if nuisances and max(nuisances.low, auc.low) > CHANCE else "chance"
        if finding == Finding.NOTHING_ADDED:
            rival = f"{intake.always_held} alone"
        return against_signal(finding, what, rival, f"separating {groups}", evidence)
    text = f"The {what} showed {grade(matched or auc)} discrimination between {groups}. {evidence}"
    if nuisances:
        text += f" With {names} alone, the AUC is {nuisances.value:.2f}"
        text += (
            f", so the {what} is a supplement and not a replacement."
            if nuisances.value >= auc.value
            else f", so the gain is {gain}."
        )
    return text


def smaller_panel(features: Sequence[str], size: int) -> str:
    """`size` counts the chosen `features`, and not those in `always`.

    No figure is quoted, since the size was picked for its figure.
    """
    return (
        f"Choosing only {counted(size, 'feature')} did about as well here. The smaller panel is "
        f"{joined(features)}. Its size was picked from these results, so test it in other people."
    )


def follow_up_count(rows: pd.DataFrame) -> dict[str, str]:
    """In the words of follow-up, where the table of rows says cases and controls."""
    return count_fact(rows.rename(index=FOLLOW_UP_GROUPS))


def zone_fact(zones: pd.DataFrame) -> dict[str, str]:
    if zones.empty:
        return {}
    value = zones["value"]
    grey = f"{value['grey_zone']:.0%} in the grey zone"
    if value["lower_cutoff"] == value["upper_cutoff"]:
        grey = "no grey zone"
    rates = ", ".join(f"{name} {value[name]:.2f}" for name in ("sensitivity", "specificity"))
    return {"With two cut-offs": f"{rates}, {grey}"}


def at_a_new_site(estimate: Estimate) -> str:
    if np.isnan(estimate.value):
        return "too few sites to tell"
    return f"{estimate.value:.2f} (95% prediction interval {estimate.low:.2f} to {estimate.high:.2f})"


def new_site_verdict(new_site: NewSite, sites: pd.DataFrame) -> str:
    aucs = sites["auc"].dropna() if len(sites) else pd.Series([])
    seen = (
        f"Left out in turn, the sites gave AUCs of {aucs.min():.2f} to {aucs.max():.2f}. "
        if len(aucs) > 1
        else ""
    )
    if (
        "predicted" in sites
        and (errors := (sites["predicted"] - sites["observed"]).abs()).max() > _SLIGHT_ERROR
    ):
        worst = sites.iloc[errors.argmax()]
        seen += (
            f"Risks were furthest off at site {worst.name}, with a mean of {worst['predicted']:.0%} where "
            f"{worst['observed']:.0%} were cases. "
        )
    if new_site.sites < FEWEST_TO_POOL:
        return (
            f"{seen}There are too few sites to tell how it would do at another: that takes {FEWEST_TO_POOL} "
            f"with at least {FEWEST_IN_A_GROUP} cases and {FEWEST_IN_A_GROUP} controls, and there are "
            f"{new_site.sites}."
        )
    text = f"{seen}The AUC expected at a new site is {at_a_new_site(new_site.estimate)}."
    if new_site.sites < _ENOUGH_SITES:
        return f"{text} That rests on {new_site.sites} sites, too few to tell how much sites differ."
    return f"{text} So it may fail at some sites." if new_site.estimate.low <= CHANCE else text


def rival_verdict(row: pd.Series, prefix: str, measure: str) -> str:
    """`prefix` is that of the columns that hold the `measure`."""
    gap = Estimate(*(row[f"{prefix}difference{end}"] for end in ("", "_low", "_high")))
    outcome = "better" if gap.low > 0 else "worse" if gap.high < 0 else "not clearly different"
    return f"the panel is {outcome}; difference in {measure} {gap}"
