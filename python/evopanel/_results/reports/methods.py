"""Sentences for a paper's methods, filled in from what was really done."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from evopanel import _core
from evopanel._cohort.intake import Intake
from evopanel._estimators.genetic import DEFAULT_PENALTY
from evopanel._estimators.methods import SMALLEST_RUN_CAP
from evopanel._report.page import Parts, Section
from evopanel._results.reports import tripod
from evopanel._results.reports.citations import cited_in
from evopanel._results.wording import joined

if TYPE_CHECKING:
    from evopanel._results.search import SearchResult


def closing(sentences: Iterable[str], answers: Mapping[str, str], seed: int | None = None) -> Parts:
    """The last part of every report."""
    software = f"The analysis used evopanel {_core.__version__}" + f", with seed {seed}" * (seed is not None)
    paragraph = " ".join(filter(None, [*sentences, f"{software}."]))
    checklist = tripod.checklist(answers)
    references = Section("References", items=cited_in(paragraph + checklist[0].text))
    return {"Methods": [Section("", paragraph), references, *checklist]}


def counted(count: int, noun: str) -> str:
    if noun == "time" and count == 1:
        return "once"
    return f"{count:,} {noun}{'s' * bool(count != 1)}"


def cohort(intake: Intake, used: list[str] | None = None) -> str:
    """Who was compared, on all the features or on those `used`, and what became of missing values."""
    labels, features, rows = intake.labels, intake.cohort.features, intake.rows
    if used is not None:
        features = features.select(np.flatnonzero(np.isin(features.names, used)))
    cases, controls = (
        f"{rows['people'][group]:,} {group} ({labels.outcome}: {name}"
        + (f"; {rows['rows'][group]:,} rows)" if rows["rows"][group] != rows["people"][group] else ")")
        for group, name in {"cases": labels.case_name, "controls": labels.control_name}.items()
    )
    text = f"We compared {cases} with {controls}, on {counted(len(features.names), 'feature')}."
    if left_out := rows["rows"][rows.index.str.startswith("left out")].sum():
        text += f" This comparison left out {counted(left_out, 'row')} of the table."
    if intake.cohort.people.has_repeats:
        text += " Each person's rows stayed together in every split. "
        text += "Measures of performance count rows, so people with more visits weigh more."
    if gaps := int(np.isnan(features.values).sum(axis=1)[intake.cohort.people.classified].sum()):
        level = ", or its commonest level" * bool(features.schema.levels)
        return f"{text} We filled {counted(gaps, 'missing value')} with the feature's training median{level}."
    return f"{text} No value of a feature was missing in these groups."


def correction(intake: Intake) -> str:
    """What correction is, as a clause."""
    return (
        f"each feature was regressed on {joined(intake.cohort.nuisances.names)} by least squares in the "
        f"reference group ({' or '.join(intake.labels.reference)}), and the fitted value was subtracted from "
        "everyone's"
    )


def preparation(result: "SearchResult") -> str:
    fitted, clip, sentences = result.model._contents.fitted, result.settings["clip"], []
    if result.model.adjust:
        sentences.append(
            f"To remove nuisance variation, {correction(result._intake)} (Koikkalainen et al. 2012)."
        )
        terms = np.array(fitted.preparation.features.labels())
        if spared := terms[~fitted.preparation.correction.slopes.any(axis=0)].tolist():
            sentences.append(f"The final model leaves {joined(spared)} uncorrected.")
    if clip:
        sentences.append(f"Features of more than two values were winsorised, by {100 * clip:g}% at each end.")
    if always := [result._intake.cohort.features.names[at] for at in result._intake.cohort.always]:
        sentences.append(f"Every panel held {joined(always)}.")
    return " ".join(sentences)


def search(settings: Mapping[str, Any]) -> str:
    consensus, cv, cap = settings["method"] == "consensus", settings["cv"], settings["max_features"]
    if cv is None:
        folds = "5 stratified folds" + ", drawn 5 times" * (not consensus)
    else:
        folds = f"the splits of {cv}" if isinstance(cv, str) else f"{cv} stratified folds"
    penalty = DEFAULT_PENALTY if settings["feature_penalty"] is None else settings["feature_penalty"]
    cost = (
        f"{penalty:g}"
        if settings["rho"] is None
        else f"{settings['rho']:g} divided by the number of candidates"
    )
    capped = f" A panel had up to {counted(cap, 'feature')}." if cap else ""
    goal = f"maximised the mean AUC of a logistic regression over {folds}, less {cost} for each feature."
    goal += " The fitness shown adds a constant to this: the penalty times the number of candidates."
    if np.isfinite(budget := settings.get("budget", np.inf)):
        goal += f" A panel's tests could cost at most {budget:g}, each being paid for once."
    if settings["method"] == "exact":
        return f"An exhaustive search of all panels {goal}{capped}"
    if settings["method"] == "best":
        return (
            "A genetic algorithm (Johnson et al. 2014), extended by swaps of features and local search, "
            f"was run {counted(settings['n_runs'], 'time')} on the same folds, with a population of "
            f"{settings['population_size']}, until it stopped improving or for at most "
            f"{counted(settings['n_generations'], 'generation')}. It {goal}{capped}"
        )
    text = (
        f"A genetic algorithm (Johnson et al. 2014) was run {counted(settings['n_runs'], 'time')}, with a "
        f"population of {settings['population_size']}, {counted(settings['n_generations'], 'generation')}, "
        f"tournaments of {settings['tournament_size']}, a crossover rate of {settings['crossover_rate']:g}, "
        f"a mutation rate of {settings['mutation_rate']:g} and {counted(settings['n_elites'], 'elite')}. It "
        f"{goal}"
    )
    if consensus:
        return (
            f"{text} Each run saw a random subsample of the people and, in a wide table, only the features "
            f"that were strongest alone in it. A run chose up to {max(cap, SMALLEST_RUN_CAP)} features. "
            "The runs' models were averaged, and forward least squares "
            f"chose up to {counted(cap, 'feature')} to imitate that average."
        )
    return text + capped


def final_model(result: "SearchResult") -> str:
    estimate = (
        "Firth's method, since the panel separated the groups" if result.model.firth else "maximum likelihood"
    )
    errors = " Standard errors allow for repeated rows." * result._intake.cohort.people.has_repeats
    return (
        f"The final model is a logistic regression on the panel, fitted to all rows by {estimate}. Its "
        f"cut-off maximises Youden's index in those rows.{errors}"
    )


def validation(intake: Intake, settings: Mapping[str, Any]) -> str:
    text = (
        "To estimate performance in new people, every step that learns from the data was repeated inside "
        f"{settings['outer_folds']} stratified outer folds, drawn "
        f"{counted(settings['outer_repeats'], 'time')}. The AUC counts pairs of a case and a control within "
        f"a fold. Its 95% interval is Wilson's, from the variance of DeLong et al. (1988) enlarged to allow "
        f"for the refitting of the models."
    )
    return f"{text} {matching(intake.cohort.nuisances.names)}".strip()


def matching(adjust: tuple[str, ...]) -> str:
    sentence = (
        f"The matched AUC uses overlap weights (Li et al. 2018) to make the groups alike in {joined(adjust)}."
    )
    return sentence * bool(adjust)


def permutations(intake: Intake, count: int) -> str:
    adjust = intake.cohort.nuisances.names
    alike = f" who were about equally likely to be cases given {joined(adjust)}" * bool(adjust)
    return (
        f"A permutation test repeated the procedure {counted(count, 'time')}, on one draw of the outer "
        f"folds, with the labels shuffled between people{alike}."
    ) * bool(count)


RATES = (
    "Sensitivity, specificity and the predictive values have Wilson intervals that count each person once."
)
RISKS = (
    "Probabilities were judged by the Brier score, the calibration slope and net benefit (Vickers and Elkin "
    "2006)."
)
