"""The report of `Study.opls`."""

from functools import partial

import pandas as pd

from evopanel._analyses.opls.result import OplsResult
from evopanel._output.html import Parts, Picture, Section
from evopanel._results import methods_text as methods
from evopanel._results import sections, tripod
from evopanel._utils.words import counted, joined

_MOST_BLOCKS = 4


def _models(result: OplsResult) -> list[Section]:
    table, main = result.comparison, result._main
    pictures = [Picture("roc", result.plot_roc, "ROC curves of held-out scores. The diagonal is chance.")]
    text = (
        "Q² refits both levels in every fold. The top-only Q² is the paper's shortcut, and is optimistic. A "
        "score is not a probability."
    )
    if result.permutation_test:
        caption = (
            f"The {main} model with shuffled labels, and with the true ones, each on one draw of the folds. "
            "R²Y can be high for any labels; the evidence is how far Q² lies above the shuffles."
        )
        pictures.append(Picture("permutations", result.plot_permutations, caption))
    else:
        text += f" There is no permutation test: {result._why_no_test()}."
    fit = ["r2x", "r2y", "q2", "q2_sd", "q2_top_only", "n_orthogonal"]
    vip = "Variable importance in projection, within each feature's own block."
    return [
        Section("Fit and held-out performance", text, [table[fit], table.drop(columns=fit)], pictures),
        Section(
            f"The most important measures in the {main} model",
            "The correlation is with the block's predictive score, and the coefficient is for one unit.",
            [
                result._of_model(result.importance, None)[
                    ["block", "vip", "correlation", "coefficient"]
                ].head(20)
            ],
            [Picture("vip", result.plot_vip, vip)],
        ),
    ]


def _misclassified(result: OplsResult) -> pd.DataFrame:
    table = result.misclassified
    return table if table.empty else result._of_model(table, None)


def _evidence(result: OplsResult) -> list[Section]:
    blocks = list(result.settings["block_sizes"])
    pictures = []
    scores = "Scores of the training rows. The model was fitted to them, so they part even on noise."
    s_plot = (
        "S-plot. Covariances are in each feature's own units, on an axis that is compressed away from 0. The "
        "strongest correlations and the largest covariances are named."
    )
    for number, block in enumerate(blocks[:_MOST_BLOCKS], 1):
        suffix = f"_{number}" if number > 1 else ""
        pictures += [
            Picture(f"scores{suffix}", partial(result.plot_scores, block), scores),
            Picture(f"s_plot{suffix}", partial(result.plot_s, block), s_plot),
        ]
    more = (
        f"These are the first {_MOST_BLOCKS} of {len(blocks)} blocks." if len(blocks) > _MOST_BLOCKS else ""
    )
    transfer = result.transfer.drop(columns=["accuracy", "unscored"], errors="ignore")
    aucs = transfer.filter(regex="auc|low|high").columns
    return [
        Section(f"Inside the {result._main} model", more, pictures=pictures),
        *sections.correction(result),
        Section(
            "Transfer",
            "A score above the cut-off predicts progression."
            + (
                " Where those who progress are older, even a detrended score profits. Trust the matched AUC."
                if result.matched_auc
                else ""
            ),
            [transfer.drop(columns=aucs), transfer[aucs]],
        ),
        sections.misclassified(_misclassified(result), f" by the {result._main} model"),
    ]


def _components(count: int | None) -> str:
    if count is None:
        return "orthogonal components for as long as each raised R²Y and Q² by 0.01, up to nine"
    return counted(count, "orthogonal component")


def _sentences(result: OplsResult) -> list[str]:
    intake, settings = result._intake, result.settings
    adjust = intake.cohort.nuisances.names
    sizes = settings["block_sizes"]
    blocks = joined([f"{name} ({size:,})" for name, size in sizes.items()])
    sentences = [
        methods.cohort(intake),
        "Following Falahati et al. (2016), an OPLS model (Trygg and Wold 2002) was fitted to "
        + (f"each block of features, {blocks}" if len(sizes) > 1 else "the features")
        + f", scaled to unit variance, with {_components(settings['n_orthogonal'])}.",
    ]
    if len(sizes) > 1 or adjust:
        top = settings["top_n_orthogonal"]
        fewer = ", or as many as its inputs allowed" if top and adjust and (top >= len(sizes)) else ""
        sentences.append(f"The predictive scores fed a top model, with {_components(top)}{fewer}.")
    if adjust:
        sentences.append(
            f"Three models were compared: an uncorrected one; one with {intake.adjusted_for} added to the "
            f"top model; and a detrended one, in which {methods.correction(intake)}. The detrended model "
            "was the main one, fixed in advance."
        )
    sentences += [
        f"A score above {settings['cutoff']:g} was called a case.",
        methods.BREAK,
        methods.validation(intake, settings),
        "Q², accuracy, sensitivity and specificity come from the same held-out scores.",
        methods.permutations(intake, len(result.permutations)),
    ]
    if people := result.transfer_rows["people"]:
        sentences.append(f"A transfer group of {people:,}, who took no part in training, was then scored.")
    if not result.transfer.empty:
        unknown = "counted as stable" if settings["lost_as_stable"] else "left out"
        sentences.append(f"At each follow-up, people of unknown status were {unknown}.")
    return sentences


def parts(result: OplsResult) -> Parts:
    answers = tripod.DEVELOPMENT | tripod.SAVED_MODEL
    answers |= {"22": "model.json. Add any terms of use.", "23a": "Fit and held-out performance."}
    return {
        "The models": _models(result),
        "The evidence": _evidence(result),
        **sections.account(result._intake.labels, result.rows, result.columns, result.demographics),
        **methods.closing(_sentences(result), answers, result.settings["random_state"]),
    }
