"""What the reports of both panel searches say."""

import numpy as np
import pandas as pd

from evopanel._analyses.common.search_result import SearchResult
from evopanel._output.html import Picture, Section
from evopanel._preprocessing.tails import LEAST_SKEWNESS_GAIN
from evopanel._results.methods_text import correction
from evopanel._search.methods.consensus import Consensus
from evopanel._utils.words import counted, joined


def ratio_table(result: SearchResult, opening: str, evidence: str) -> tuple[str, pd.DataFrame]:
    """`opening` is such as "An odds ratio", and `evidence` names the nested measure."""
    model = result.model
    table = result._ratios.astype({"log": bool}).assign(coefficient=model._contents.fitted.slopes)
    feature = "corrected feature" if model.adjust else "feature"
    text = (
        f"{opening} is for one step: an SD of the {feature} or of its log or, if it has two values, the "
        "change from one to the other. A coefficient is for one unit. They are shrunk against "
        "overfitting. There are no intervals or p-values, since none would allow for the search: "
        f"the evidence for the panel is its nested {evidence}."
    )
    if model._contents.fitted.has_nuisance_terms:
        text += f" The terms for {result._intake.adjusted_for} are in the equation."
    encoding = model._contents.fitted.preparation.features
    if bases := [
        result._display.term(f"{name} = {level}")
        for name, indicated in encoding.indicated.items()
        for at, level in enumerate(encoding.schema.levels[name])
        if at not in indicated
    ]:
        text += f" Levels are compared with {joined(bases)}."
    return text, table


def odds_ratios(result: SearchResult) -> Section:
    text, table = ratio_table(result, "An odds ratio", "AUC")
    caption = "Odds ratios for one step. Above 1, higher values go with being a case."
    return Section("Odds ratios", text, [table], [Picture("odds_ratios", result.plot_odds_ratios, caption)])


def equation(result: SearchResult) -> Section:
    model = result.model
    text = (
        f"A probability above {model.cutoff:.4g} is a positive test. A name in "
        "brackets is a column's value, and [column = level] is 1 at that level and otherwise 0. Logs are "
        "natural. A missing x is estimated from the others, with the correlations in model.json."
    )
    return Section("Equation", text, code=model.equation, is_folded=True)


def convergence(result: SearchResult) -> Picture:
    caption = (
        "Convergence. Fitness is a panel's cross-validated score among the people of its search, with a "
        "reward for being small. It is no estimate of accuracy."
    )
    return Picture("convergence", result.plot_convergence, caption)


def preparation(result: SearchResult) -> str:
    fitted = result.model._contents.fitted
    terms = np.array(list(map(result._display.term, fitted.preparation.features.labels())))
    shown = result._display.name
    sentences = []
    if ratios := [
        f"{shown(name)} ({shown(top)} over {shown(bottom)})"
        for name, (top, bottom) in result._intake.ratios.items()
    ]:
        sentences.append(f"We computed {joined(ratios)}, as missing where either part was zero.")
    if clip := result.settings["clip"]:
        sentences.append(
            f"Features of more than two values were winsorised, by up to {100 * clip:g}% at each end."
        )
    sentences.append(
        "A feature without negative values was replaced by its log where that lowered its absolute skewness "
        f"by {LEAST_SKEWNESS_GAIN:g}."
    )
    if logged := terms[result._ratios["log"] == 1].tolist():
        sentences.append(f"The final model takes the log of {joined(logged)}.")
    if result.model.adjust:
        sentences.append(f"To adjust the features, {correction(result._intake)} (Koikkalainen et al. 2012).")
        if spared := terms[~fitted.preparation.correction.slopes.any(axis=0)].tolist():
            sentences.append(
                f"The final model leaves {joined(spared)} uncorrected, since too few in that group "
                "differ from the rest."
            )
    if always := result._intake.always_held:
        sentences.append(f"Every panel held {always}.")
    return " ".join(sentences)


def gaps(result: SearchResult) -> str:
    if not np.isnan(result._intake.cohort.features.values).any():
        return ""
    return (
        "After these steps, a gap took the feature's mean while features were compared. In a panel's model "
        "it was filled by regression on the person's other panel values, estimated by expectation "
        "maximisation (Dempster et al. 1977)."
    )


def search(result: SearchResult) -> str:
    return result._search.describe(result._intake.cohort.people.outcome.score_name)


def reference_model(result: SearchResult) -> str:
    if result._intake.cohort.is_fixed:
        return ""
    is_consensus = isinstance(result._search, Consensus)
    runs = "the runs' models" if is_consensus else "the models of short genetic searches on subsamples"
    text = (
        f"A reference model combined the average of {runs} with a ridge regression on all features (Hoerl "
        "and Kennard 1970). The two were weighted, and their combination was calibrated, on people whom each "
        "fit had left out."
    )
    if is_consensus:
        most = counted(result.settings["max_features"], "feature")
        text += f" Forward least squares chose up to {most} to imitate it."
    return text


def final_model(
    result: SearchResult,
    regression: str = "logistic regression",
    predictions: str = "probabilities",
    level: str = "intercept",
) -> str:
    fitted = result.model._contents.fitted
    target = f"the reference model's {predictions}, which shrinks them"
    if result._intake.cohort.is_fixed:
        target = "the outcome, with a ridge penalty (Hoerl and Kennard 1970) equal to their number"
    text = f"The final model is a {regression} on the panel. Its slopes were fitted to {target}."
    if fitted.has_nuisance_terms:
        names = result._display.in_a_sentence(fitted.nuisances_in_risk)
        text += f" Its {level}, and terms for {names}, were then fitted to the outcome."
        if len(fitted.nuisance_slopes) > len(fitted.nuisances_in_risk):
            text += (
                " The terms for a category's levels were shrunk by empirical Bayes (Efron and Morris 1973)."
            )
    else:
        text += f" Its {level} was then fitted to the outcome."
    return f"{text} Its cut-off maximises Youden's index (Youden 1950) in the training rows."
