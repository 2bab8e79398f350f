"""The report of `Study.compare_adjustments`."""

from collections.abc import Mapping
from functools import partial

from evopanel._analyses.adjustment.grid import FOLDS
from evopanel._analyses.adjustment.result import TYPES, AdjustmentResult
from evopanel._models.least_squares import P_ENTER, P_REMOVE
from evopanel._output.html import Parts, Picture, Section
from evopanel._results import methods_text as methods
from evopanel._results import sections, tripod
from evopanel._utils.words import counted, joined

_MOST_GROUPS = 10


def _examples(result: AdjustmentResult) -> list[Picture]:
    """The clearest numeric feature of each type that was found."""
    table = result.interactions
    table = table[table["feature"].isin(result.single_features.index) & table["tested"]]
    pictures = []
    for kind, meaning in TYPES.items():
        found = table[table[kind]]
        if kind == "type_0":
            # With no relation to rank by, the best classifier shows most.
            order = -found["feature"].map(result.single_features["raw"]).astype(float)
        else:
            # A pair of one type alone comes before any mixture.
            order = found[f"p_{kind}"] + found[list(TYPES)].sum(axis=1)
        if len(found):
            feature, nuisance = found.loc[[order.idxmin()], ["feature", "nuisance"]].iloc[0]
            pair = " against ".join(map(result._display.name, (feature, nuisance)))
            caption = f"{meaning}. The clearest example: {pair}."
            pictures.append(Picture(kind, partial(result.plot_profile, feature, nuisance), caption))
    return pictures


def _evidence(result: AdjustmentResult) -> list[Section]:
    shown = [
        "features",
        "method",
        "nuisances",
        "accuracy",
        "gain",
        "paper_p",
        "adjusted_p",
        "fallback",
        "note",
    ]
    sets, pairs = result.best_set, result.interactions
    related = pairs[pairs["type_2"] | pairs["type_3"]]
    related = related.loc[related[["p_type_2", "p_type_3"]].min(axis=1).sort_values(kind="stable").index]
    stratum = (
        f"The stratum of one case: the people who are like them in "
        f"{result._intake.adjusted_for}. With under {result.settings['min_class_size']} "
        f"rows of either class, all rows are used instead."
    )
    counts = "The types of interaction. A feature can show several, and type 1 belongs to the nuisance alone."
    return [
        Section(
            "Best single nuisance",
            "The best of several looks too good, and the paper's p-value ignores that the splits overlap. "
            "Trust the adjusted one.",
            [result.best_single[shown]],
        ),
        Section("Where a set of nuisances did better", tables=[sets[sets["nuisances"].map(len) > 1][shown]]),
        Section("Each nuisance alone", tables=[result.nuisances_alone.drop(columns="standard_error")]),
        *sections.correction(result, Picture("stratum", result.plot_stratum, stratum)),
        Section(
            "Features that are related to a nuisance",
            f"{len(related):,} of {len(pairs):,} pairs are of type 2, where the feature follows the "
            "nuisance, or of type 3, where its trend or spread varies. Up to 15 of the clearest are listed.",
            [related[["feature", "nuisance", "p_type_2", "p_type_3", "remedy"]].head(15)],
            [Picture("interactions", result.plot_interactions, counts), *_examples(result)],
        ),
        Section(
            "Single features",
            "The balanced accuracy of the best, before and after correction for all the nuisances. Where the "
            "groups differ in a nuisance, correction can write that difference into a feature.",
            [result.single_features.nlargest(15, "balanced_corrected").filter(like="balanced")],
        ),
    ]


def _sentences(result: AdjustmentResult) -> list[str]:
    intake, settings = result._intake, result.settings
    width = settings["width"]
    groups = len(result.nested)
    if isinstance(width, Mapping):
        window = joined([*(f"{reach:g} in {name}" for name, reach in width.items()), "1 SD in any other"])
    else:
        window = f"{width:g} SD"
    sets = result.grid["nuisances"].nunique() - 1
    return [
        methods.cohort(intake, result.surviving["feature"].tolist()),
        f"The features formed {groups} groups, each classified on its own." if groups > 1 else "",
        "Following Koikkalainen et al. (2012), we compared no adjustment with correction, stratification and "
        f"both, for {counted(sets, 'set')} of the nuisances, on {settings['n_splits']:,} shared "
        "stratified 90/10 splits.",
        f"In correction for all of them, {methods.correction(intake)}; a smaller set used only its own.",
        f"In stratification, each test person's classifier was trained on the rows within {window} of them "
        "in the numeric nuisances, and equal to them in the categorical or two-valued ones, or on all rows "
        f"if that left under {settings['min_class_size']} of either class.",
        methods.BREAK,
        f"In each split's training rows, features were dropped if over {100 * settings['max_missing']:g}% of "
        f"their values were missing or their p-value between the classes was over "
        f"{settings['p_threshold']:g}. The rest were selected stepwise by partial F-tests (enter "
        f"at {P_ENTER:.2f}, remove at {P_REMOVE:.2f}).",
        "The classes were then balanced with SMOTE (Chawla et al. 2002)." if settings["smote"] else "",
        "A least-squares prediction above 0.5 was called a case. Accuracies were compared by the corrected "
        "t-test of Nadeau and Bengio (2003), with Holm's (1979) correction. The choice of a method and a "
        f"set, by balanced accuracy, was repeated inside {FOLDS} outer folds to estimate its gain in new "
        "people. The method and set that we name are the simplest within one standard error of the best on "
        "all rows.",
        "Each feature was tested for its relation to each nuisance, at a controlled false discovery rate "
        "(Benjamini and Hochberg 1995).",
    ]


def parts(result: AdjustmentResult) -> Parts:
    caption = (
        "The best plain accuracy of any set of each size, with its standard error over the splits. The best "
        "was picked on these splits, so it is too high. The splits overlap, so its error is too small."
    )
    pictures = [
        Picture(
            "accuracy" + (f"_{number}" if number > 1 else ""), partial(result.plot_accuracy, group), caption
        )
        for number, group in enumerate(result.nested.index[:_MOST_GROUPS], 1)
    ]
    shown = [
        "method",
        "nuisances",
        "unadjusted",
        "best_of_grid",
        "nested",
        "nuisances_alone",
        "gain",
        "low",
        "high",
        "p",
        "helps",
    ]
    choice = Section(
        "Picking the best of the grid",
        "The table has balanced accuracies. The nested one repeats the choice without the people that it is "
        "judged on.",
        [result.nested[shown]],
        pictures,
    )
    answers = tripod.DEVELOPMENT | {"23a": "Picking the best of the grid, for the gain from adjusting."}
    if result.settings["smote"]:
        answers["13"] = "Methods. The output is a call and not a probability, so it was not recalibrated."
    return {
        "The choice": [choice],
        "The evidence": _evidence(result),
        **sections.account(result._intake.labels, result.rows, result.columns, result.demographics),
        **methods.closing(_sentences(result), answers, result.settings["random_state"]),
    }
