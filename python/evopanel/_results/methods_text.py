"""Sentences for a paper's methods, filled in from what was really done."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from evopanel import _core
from evopanel._data.labels import Labels
from evopanel._intake.intake import Intake
from evopanel._output.html import Parts, Section, folded
from evopanel._results import tripod
from evopanel._results.citations import cited_in
from evopanel._utils.words import counted
from evopanel._validation.concordance import FEWEST_FOR_DELONG_ALONE

BREAK = "\n\n"
"""Among the sentences, it starts a new paragraph."""


def closing(sentences: Iterable[str], answers: Mapping[str, str], seed: int | None = None) -> Parts:
    """The last part of every report."""
    software = f"The analysis used evopanel {_core.__version__}" + (
        f", with seed {seed}" if seed is not None else ""
    )
    paragraph = " ".join(filter(None, [*sentences, f"{software}."])).replace(f" {BREAK} ", BREAK)
    checklist = tripod.checklist(answers)
    references = Section("References", items=cited_in(paragraph + checklist[0].text))
    return {"Methods": folded(Section("Text for a paper", paragraph), references, *checklist)}


def followed(labels: Labels, rows: pd.DataFrame) -> str:
    counts = rows["people"].dropna().drop("reference only", errors="ignore")
    text = f"{counts.sum():,} people, of whom {counts['cases']:,} had the event ({labels.event})"
    if "competing" in counts:
        text += f" and {counts['competing']:,} a competing event ({labels.shown(labels.competing)})"
    return text


def _who(intake: Intake) -> str:
    labels, rows = intake.labels, intake.rows
    if labels.time:
        return f"We studied the time to an event in {followed(labels, rows)}"
    cases, controls = (
        f"{rows['people'][group]:,} {group} ({labels.shown(own)}"
        + (f"; {rows['rows'][group]:,} rows)" if rows["rows"][group] != rows["people"][group] else ")")
        for group, own in {"cases": labels.case, "controls": labels.control}.items()
    )
    return f"We compared {cases} with {controls}"


def cohort(intake: Intake, used: list[str] | None = None, *, filled_by: str = "") -> str:
    """Who was compared, on all the features or on those `used`, and how gaps were filled."""
    features = intake.cohort.features
    if used is not None:
        features = features.select(np.flatnonzero(np.isin(features.names, used)))
    text = f"{_who(intake)}, on {counted(len(features.names), 'feature')}."
    if (times := intake.cohort.people.times) is not None:
        median = float(f"{np.median(times[intake.cohort.people.modelled]):.3g}")
        length = intake.display.length_of_time(str(intake.labels.time), median) or f"{median:g}"
        text += f" The median time to the event or to the end of follow-up was {length}."
    if left_out := sum(intake.left_out.values()):
        text += f" This comparison left out {counted(left_out, 'row')} of the table."
    if tamed := [name for name in features.names if name in intake.tamed]:
        text += (
            f" In {counted(len(tamed), 'feature')}, values far from all others were set to the nearest other "
            "value, without regard to the outcome."
        )
    if intake.cohort.people.has_repeats:
        text += " Each person's rows stayed together in every split. "
        text += "Measures of performance count rows, so people with more visits weigh more."
    if gaps := int(np.isnan(features.values).sum(axis=1)[intake.cohort.people.modelled].sum()):
        level = ", or its commonest level" if features.schema.levels else ""
        filled_by = filled_by or f"with the feature's training median{level}"
        return f"{text} We filled {counted(gaps, 'missing value')} {filled_by}."
    return f"{text} No value of a feature was missing in these groups."


def correction(intake: Intake) -> str:
    """What correction is, as a clause."""
    reference = intake.labels.shown(intake.labels.reference)
    group = "controls" if intake.labels.reference == intake.labels.control else "reference group"
    among = f"the {group} ({reference})" if reference else "all training rows"
    return (
        f"each feature was regressed on {intake.adjusted_for} by least squares in {among}, "
        "and the fitted value was subtracted from everyone's"
    )


def validation(intake: Intake, settings: Mapping[str, Any]) -> str:
    text = (
        "To estimate performance in new people, every step that learns from the data was repeated inside "
        f"{settings['outer_folds']} stratified outer folds, drawn "
        f"{counted(settings['outer_repeats'], 'time')}. The AUC counts pairs of a case and a control within "
        f"a fold. Its 95% interval is Wilson's (1927), from the variance of DeLong et al. (1988) enlarged to "
        "allow for the refitting of the models."
    )
    return f"{text} {SMALL_GROUPS} {matching(intake.adjusted_for)}".strip()


def matching(adjusted_for: str) -> str:
    sentence = (
        f"The matched AUC uses overlap weights (Li et al. 2018) to balance the groups for {adjusted_for}."
    )
    return sentence if adjusted_for else ""


def permutations(intake: Intake, count: int) -> str:
    adjust = intake.adjusted_for
    alike = f" who were at about equal risk given {adjust}" if adjust else ""
    return (
        (
            f"A permutation test repeated the procedure {counted(count, 'time')}, on one draw of the outer "
            f"folds, with the labels shuffled between people{alike}."
        )
        if count
        else ""
    )


def follow_up(labels: Labels) -> str:
    competing = "No competing event was modelled, so any deaths from other causes counted as censoring."
    if labels.competing:
        competing = "Competing events counted as censoring in both, and as controls in all other measures."
    return (
        "We give Harrell's C (Harrell et al. 1996) and Uno's (Uno et al. 2011), which stops at the horizon. "
        f"{competing} For measures at the horizon, each person whose status was then known was weighted by "
        "the inverse of their chance of being uncensored (Kaplan and Meier 1958; Blanche et al. 2013)."
    )


SMALL_GROUPS = (
    f"Wherever a group had under {FEWEST_FOR_DELONG_ALONE} people, an AUC's variance was at least that "
    "which its value and the group sizes imply (Hanley and McNeil 1982; Newcombe 2006)."
)
RATES = (
    "Sensitivity, specificity and the predictive values have intervals by the method of Wilson (1927), "
    "counting each person once."
)
RISKS = (
    "Probabilities were judged by the Brier score (Brier 1950), the calibration slope and intercept "
    "(Cox 1958), and net benefit (Vickers and Elkin 2006)."
)
TABLE_ONE = (
    "The groups were described by means or, where the skewness within them was over 1, by medians and "
    "a rank test (Mann and Whitney 1947), and by standardised differences (Austin 2009)."
)
