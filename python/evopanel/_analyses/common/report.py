"""What the reports of both panel searches say."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from evopanel._output.html import Picture, Section
from evopanel._results import wording
from evopanel._results.methods_text import correction, counted
from evopanel._results.wording import joined
from evopanel._search.genetic import DEFAULT_PENALTY
from evopanel._search.search import SMALLEST_RUN_CAP

if TYPE_CHECKING:
    from evopanel._analyses.common.search_result import SearchResult


def odds_ratios(result: "SearchResult") -> Section:
    coefficients, corrected = result.model.coefficients[1:], "corrected " * bool(result.model.adjust)
    table = result.odds_ratios.assign(
        **{name: coefficients[name].to_numpy() for name in ("p", "coefficient")}
    )
    text = (
        f"An odds ratio is for one step: an SD of the {corrected}feature or, if it has two values, the "
        f"change from one to the other. A coefficient is for one unit. {wording.AFTER_SELECTION}"
    )
    if result.model._contents.fitted.preparation.features.indicated:
        text += " A category's levels are compared with the one that has no row."
    firth = " The panel separates the groups, so these are Firth's estimates." * result.model.firth
    caption = "Odds ratios for one step. Above 1, higher values go with being a case."
    return Section(
        "Odds ratios", text + firth, [table], [Picture("odds_ratios", result.plot_odds_ratios, caption)]
    )


def equation(result: "SearchResult") -> Section:
    model = result.model
    text = (
        f"A probability above {model.cutoff:.4g} is called {result._intake.labels.case_name}. A name in "
        "brackets is a column's value, and [column = level] is 1 at that level and otherwise 0."
    )
    return Section("Equation", text, code=model.equation)


def convergence(result: "SearchResult") -> Picture:
    caption = (
        "Convergence. Fitness is a panel's cross-validated AUC among the people of its search, with a reward "
        "for being small. It is no estimate of accuracy."
    )
    return Picture("convergence", result.plot_convergence, caption)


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
