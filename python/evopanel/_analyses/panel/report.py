"""The report of `Study.find_panel`."""

import pandas as pd

from evopanel._analyses.common import report as search_report
from evopanel._analyses.common.predictors import ALWAYS, NUISANCES
from evopanel._analyses.panel.result import PanelResult
from evopanel._output.html import Parts, Picture, Section, folded
from evopanel._results import methods_text as methods
from evopanel._results import sections, tripod
from evopanel._saved_model.calculator import calculator
from evopanel._search.methods.fittest import FittestPanel
from evopanel._utils.words import joined


def calculator_section(result: PanelResult, who: str = "are cases") -> Section:
    text = (
        "Type one person's values, in the units of the study. Nothing leaves this page. The risk holds only "
        f"where {result.performance['prevalence']:.0%} of people {who}, as here, and is not for "
        f"diagnosis."
    )
    if not result.model._contents.has_signal:
        text += " This panel has not shown signal, so its risks are not to be trusted."
    return Section("Calculator", text, calculator=calculator(result.model))


def _front(result: PanelResult) -> list[Section]:
    text = (
        "The panel for each budget. Its AUC is nested: each outer fold chose its own panel within "
        "that budget. Choose a budget by what you can pay, since the highest of these AUCs is "
        "optimistic."
    )
    picture = Picture("front", result.plot_front, "The nested AUC against the budget.")
    table = result.front.rename(index="{:.12g}".format).assign(
        cost=lambda own: own["cost"].map("{:.12g}".format)
    )
    return [Section("What each budget buys", text, [table], [picture])]


def _apart(table: pd.DataFrame) -> list[pd.DataFrame]:
    """The plain figures and then those of any second measure, since one table would be too wide."""
    for prefix in ("matched", "c_index"):
        if f"{prefix}_p" in table:
            second = table.filter(regex=f"^{prefix}")
            return [table.drop(columns=second.columns), second]
    return [table]


def _discrimination_and_calibration(table: pd.DataFrame) -> list[pd.DataFrame]:
    """A table in two parts, since one would be too wide."""
    calibration = table.filter(regex="^(calibration|brier|c_index)")
    return [table.drop(columns=calibration.columns), calibration]


def _site_gaps(result: PanelResult) -> Section:
    shares = result.site_gaps.reset_index().pivot_table("share", "site", "feature", sort=False)
    table = (100 * shares.loc[:, shares.any()]).round().astype(int)
    table = table.rename(index=result._intake.shown_site, columns=result._display.name)
    # A bare name could be taken for one of evopanel's own headers, such as "low".
    table = table.rename(columns="Lacking {} (%)".format)
    text = "The share of each site's rows in which a value was missing, and was filled in from the others."
    return Section("Gaps by site", text, [table])


def for_the_clinic(result: PanelResult, performance: str) -> list[Section]:
    """The measures of the panel, and then the answers that were asked for."""
    found = [
        sections.performance(result, performance, has_sites=bool(result.new_site_auc)),
        *sections.zones(result, result._intake.labels),
    ]
    if len(result.sites):
        text = (
            "Each site was scored by a model that the whole procedure made without it, and that was not "
            "adapted to it. A calibration intercept above 0 means that the risks were too low there."
        )
        picture = Picture("sites", result.plot_sites, "The AUC at each site, and what to expect at another.")
        found.append(
            Section("At another site", text, _discrimination_and_calibration(result._named_sites), [picture])
        )
    if result.site_gaps["share"].any():
        found.append(_site_gaps(result))
    if len(result.rivals):
        text = (
            "Fixed panels, on the same folds. Each difference is the panel's figure less the rival's. A "
            "lower Brier score is better."
        )
        others = [result.rivals.filter(regex=f"^{measure}") for measure in ("brier", "net_benefit")]
        rankings = result.rivals.drop(columns=[name for table in others for name in table])
        found.append(Section("Against the rivals", text, [*_apart(rankings), *others]))
    return found


def clinic_sentences(result: PanelResult) -> list[str]:
    settings, intake = result.settings, result._intake
    sentences = [
        methods.BREAK,
        "Two further cut-offs were set in the training rows, for a sensitivity of "
        f"{settings['sensitivity']:.0%} and a specificity of {settings['specificity']:.0%}. To allow for "
        "overfitting, each row counted as a case partly by its predicted risk. Likelihood ratios and "
        "predictive values have intervals by the method of Zou and Donner (2008).",
    ]
    if intake.site:
        sentences.append(
            "Features were chosen and weighted given the site, which is no term of the final model, and "
            "pairs of people were compared only within a site. The whole procedure was then "
            "repeated with each site left out. The logits of the sites' AUCs were pooled by random effects "
            "(REML; Patterson and Thompson 1971), with a prediction interval for a new site (Higgins et al. "
            "2009)."
        )
    if rivals := [
        f"{name} ({', '.join(map(result._display.name, columns))})"
        for name, columns in result._rival_columns.items()
    ]:
        sentences.append(
            f"The panel was compared with {joined(rivals)}, fitted to the outcome with a light ridge, on the "
            "same folds and with the same preparation."
        )
    if not intake.cohort.is_fixed:
        sentences.append(
            "On the same folds, the panel was also compared with the best single feature, a lasso of the "
            "same size (Tibshirani 1996) and a ridge regression on all features."
        )
    return [*sentences, methods.TABLE_ONE]


def checklist_answers(result: PanelResult, performance: str) -> dict[str, str]:
    of_sites = {"12d": "Methods.", "23b": "At another site."} if len(result.sites) else {}
    return tripod.DEVELOPMENT | tripod.SAVED_MODEL | of_sites | {"23a": f"{performance}."}


def _baselines(result: PanelResult) -> pd.DataFrame:
    intake = result._intake
    names = {NUISANCES: f"{intake.adjusted_for} alone", ALWAYS: f"{intake.always_held} alone"}
    return result.baselines.rename(index=names)


def _subgroups(result: PanelResult) -> pd.DataFrame:
    display, table = result._display, result.subgroups
    if table.empty:
        return table
    shown = [(display.with_unit(column), display.level(column, level)) for column, level in table.index]
    return table.set_axis(pd.MultiIndex.from_tuples(shown, names=table.index.names))


def comparisons(result: PanelResult) -> list[Section]:
    is_fixed = result._intake.cohort.is_fixed
    alone = Section(
        "Simpler models", "The difference is the panel's less the model's.", _apart(_baselines(result)[1:])
    )
    subgroups = Section(
        "Subgroups",
        "Held-out results within each level.",
        _discrimination_and_calibration(_subgroups(result)),
    )
    return [
        *([alone] if is_fixed else _of_the_search(result)),
        *folded(*sections.correction(result), subgroups, sections.misclassified(result.misclassified)),
    ]


def _of_the_search(result: PanelResult) -> list[Section]:
    stability = result.stability
    trust = f" The matched figures, in the second table, owe nothing to {result._intake.adjusted_for}."
    return [
        Section(
            "What one more feature buys",
            "The nested AUC at each size, and the gain over the size before. Each outer fold chose its own "
            "features, so a p-value belongs to the size and not to the feature beside it."
            + (trust if "matched_p" in result.by_size else ""),
            _apart(result.by_size),
            [
                Picture(
                    "auc_by_size",
                    result.plot_auc_by_size,
                    "AUC by panel size. The names are those of the final panel.",
                )
            ],
        ),
        *(_front(result) if len(result.front) else []),
        Section(
            "Simpler and larger models",
            "On the same folds. The difference is the panel's AUC less the model's. The best single feature "
            "is chosen for its own AUC, and need not be the panel's first."
            + (trust if "matched_p" in result.baselines else "")
            + (" These models take no account of cost." if result.cost is not None else ""),
            _apart(_baselines(result)),
            is_folded=True,
        ),
        Section(
            "Stability",
            "The share of the searches on all rows, and of the outer folds, that chose each member."
            + (
                " In an exact search, the top panels stand for the searches."
                if not result._search.has_generations
                else ""
            ),
            [stability[stability["in_panel"]].drop(columns="in_panel")],
            [
                Picture(
                    "stability",
                    result.plot_stability,
                    "Selection frequency. A feature that few searches or folds chose owes much to chance.",
                ),
                *([search_report.convergence(result)] if result._search.has_generations else []),
            ],
            is_folded=True,
        ),
        Section(
            "Stand-ins",
            "Related features that could take a member's place.",
            [result.stand_ins],
            is_folded=True,
        ),
    ]


def _what_the_search_saw(result: PanelResult) -> str:
    if result._intake.cohort.is_fixed:
        return ""
    if not result._search.sees_model_columns(for_risks=True):
        return "The search itself saw the features without logs, and with medians in their gaps."
    if result.model.adjust:
        return f"The search scored each panel given {result._intake.adjusted_for}."
    return ""


def search_sentences(result: PanelResult) -> list[str]:
    search = result._search
    return [
        methods.cohort(result._intake, filled_by="without use of the outcome"),
        search_report.preparation(result),
        search_report.gaps(result),
        methods.BREAK,
        search_report.search(result),
        _what_the_search_saw(result),
        "The panel is that of the fittest run."
        if isinstance(search, FittestPanel) and search.has_generations
        else "",
        search_report.reference_model(result),
    ]


def budget_sentence(result: PanelResult) -> str:
    if result.front.empty:
        return ""
    return "Each outer fold also chose a panel within each of some budgets, set from the prices alone."


def parts(result: PanelResult) -> Parts:
    intake, settings = result._intake, result.settings
    sentences = [
        *search_sentences(result),
        search_report.final_model(result),
        methods.BREAK,
        methods.validation(intake, settings),
        budget_sentence(result),
        methods.RATES,
        "Those of sensitivity and specificity were widened for the refitting, and for the spread of the "
        "folds' cut-offs.",
        methods.RISKS,
        *clinic_sentences(result),
        methods.permutations(intake, len(result.permutations)),
    ]
    performance = "The top of the report, Performance" + (", Subgroups" if not result.subgroups.empty else "")
    return {
        "The panel": [
            search_report.odds_ratios(result),
            search_report.equation(result),
            calculator_section(result),
        ],
        "The evidence": [
            *for_the_clinic(result, "From held-out predictions, at cut-offs learned in training."),
            *comparisons(result),
        ],
        **sections.account(intake.labels, result.rows, result.columns, result.demographics),
        **methods.closing(
            sentences,
            checklist_answers(result, performance),
            settings["random_state"],
        ),
    }
