"""The report of `Study.replicate_search`."""

import numpy as np

from evopanel._analyses.common import report as search_report
from evopanel._analyses.replication.result import ReplicationResult
from evopanel._output.html import Parts, Picture, Section
from evopanel._output.table_text import p_text
from evopanel._results import methods_text as methods
from evopanel._results import sections, tripod, wording
from evopanel._utils.words import counted

_MOST_PANELS = 10
_MOST_FEATURES = 20


def _panels(result: ReplicationResult) -> Section:
    """Runs that found the same panel share a row."""
    runs = result.runs.assign(features=result.runs["features"].map(lambda names: tuple(sorted(names))))
    panels = runs.groupby("features").agg(
        size=("size", "first"), runs=("size", "size"), monte_carlo_auc=("monte_carlo_auc", "max")
    )
    best = panels.reset_index().nlargest(_MOST_PANELS, "monte_carlo_auc")
    text = f"The {counted(len(runs), 'run')} found {counted(len(panels), 'distinct panel')}."
    if len(panels) > len(best):
        text += f" These are the best {len(best)}, and tables/runs.csv has every run."
    return Section("The panels of the runs", text, [best])


def _evidence(result: ReplicationResult) -> list[Section]:
    stepwise = (
        "Backward selection by AIC."
        if result.stepwise_direction == "backward"
        else "Forward selection by AIC, since all the features together separate the groups."
    )
    stepwise += " The comparison favours the genetic search, which maximised this AUC on these people."
    stepwise += (
        ""
        if np.isnan(result.stepwise_p)
        else f" The p-value, paired over sizes, is {p_text(result.stepwise_p)}."
    )
    frequency = "Selection frequency. All runs saw the same people, so agreement does not show stability."
    rivals = "Genetic, stepwise and random panels of each size, scored on the people who chose them."
    univariate = result.univariate.sort_values("p", kind="stable").head(_MOST_FEATURES)
    wald = result.wald.loc[["genetic, best"]].droplevel("model")
    return [
        Section(
            "The runs",
            "Every score from here on comes from the people who chose the panels, and is optimistic.",
            pictures=[
                Picture("frequencies", result.plot_frequencies, frequency),
                search_report.convergence(result),
            ],
        ),
        _panels(result),
        Section(
            "The most frequent features, their pairs, and single features",
            tables=[result.redundancy.head(14)],
        ),
        Section(
            "Against random panels",
            "A search wins this comparison on pure noise too.",
            [result.against_random],
            [Picture("rivals", result.plot_rivals, rivals)],
        ),
        Section("Against stepwise selection", stepwise, [result.against_stepwise]),
        Section(
            "Wald tests of the best panel",
            f"{wording.AFTER_SELECTION} tables/wald.csv has the other models, and result.json their "
            "equations.",
            [wald[["coefficient", "standard_error", "p", "firth"]].drop("(intercept)")],
        ),
        Section(
            "Each feature alone",
            f"Up to {_MOST_FEATURES} with the lowest p. The values are uncorrected, from one row for each "
            "person.",
            [univariate.drop(columns=univariate.filter(like="_count").columns)],
        ),
        Section("The penalty", "The mean of the runs at each cost for a feature.", [result.penalty_sweep]),
        *sections.correction(result),
    ]


def _preparation(result: ReplicationResult) -> str:
    sentences = []
    if result.model.adjust:
        sentences.append(f"For the search, {methods.correction(result._intake)}.")
    if clip := result.settings["clip"]:
        sentences.append(f"The search's features were winsorised, by {100 * clip:g}% at each end.")
    return " ".join(sentences)


def parts(result: ReplicationResult) -> Parts:
    intake, settings = result._intake, result.settings
    sentences = [
        methods.cohort(intake),
        _preparation(result),
        search_report.search(result),
        "Each run's panel was then scored by its mean AUC over "
        f"{-(-settings['n_splits'] // 5) * 5:,} stratified 80/20 splits of the same people, and the best was "
        f"kept. Panels were compared on those splits with random panels and with {result.stepwise_direction} "
        "selection by AIC (Akaike 1974). These Monte Carlo AUCs are optimistic.",
        "The Wald tests (Wald 1943) are those of each panel's maximum-likelihood model, or of Firth's (1993) "
        "where the panel separated the groups.",
        methods.BREAK,
        "The saved model, which the nested AUC describes, was made for the best panel as follows.",
        search_report.preparation(result),
        search_report.gaps(result),
        search_report.reference_model(result),
        search_report.final_model(result),
        methods.BREAK,
        methods.validation(intake, settings),
        methods.TABLE_ONE,
    ]
    answers = tripod.DEVELOPMENT | tripod.SAVED_MODEL | {"23a": "The nested AUC at the top of the report."}
    return {
        "The panel": [search_report.odds_ratios(result), search_report.equation(result)],
        "The evidence": _evidence(result),
        **sections.account(intake.labels, result.rows, result.columns, result.demographics),
        **methods.closing(sentences, answers, settings["random_state"]),
    }
