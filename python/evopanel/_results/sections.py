"""Sections that several reports share."""

import pandas as pd

from evopanel._data.labels import Labels
from evopanel._intake.columns.roles import Role
from evopanel._output.html import Parts, Picture, Section, folded
from evopanel._output.table_text import readable
from evopanel._results import wording
from evopanel._results.feature_views import FeatureViews
from evopanel._results.performance import Performance
from evopanel._utils.words import joined


def _who_is_who(labels: Labels) -> str:
    if labels.time:
        return f"The event: {labels.event}."
    return f"Cases: {labels.event}. Controls: {labels.shown(labels.control)}."


def at_horizon(by: str) -> str:
    return (
        f"Here, cases had the event {by}, and controls did not. People who were still followed are "
        "weighted to stand in for those censored earlier, so a count of people is an effective number."
    )


def groups(labels: Labels, demographics: pd.DataFrame, remark: str = "") -> Section:
    text = (
        "Uncorrected values, from one row for each person: the mean ± SD with Student's t-test, or counts "
        "with the chi-square test."
    )
    if "standardised_difference" in demographics:
        between = "those with the event and the censored" if labels.time else "cases and controls"
        text += (
            " Skewed values have the median (quartiles) with the Mann-Whitney test. The standardised "
            f"difference is between {between}.{remark}"
        )
    comparisons = demographics.filter(regex="^(p_|standardised)")
    # Each level of a category gets a line.
    demographics = demographics.replace(r"%\); ", "%)\n", regex=True)
    tables = [demographics.rename(columns={"p_control_case": "p"})]
    if demographics.filter(regex="^p_").shape[1] > 1:
        tables = [demographics.drop(columns=comparisons.columns), comparisons[1:]]
    return Section("The groups", text, [_with_group_names(labels, table) for table in tables])


def _with_group_names(labels: Labels, table: pd.DataFrame) -> pd.DataFrame:
    if not labels.time:
        return table
    words = {"case": "event", "control": "censored"}
    return table.rename(columns=lambda header: "_".join(words.get(word, word) for word in header.split("_")))


def account(labels: Labels, rows: pd.DataFrame, columns: pd.DataFrame, demographics: pd.DataFrame) -> Parts:
    candidates = columns["role"] == Role.CANDIDATE
    columns = columns.assign(shown_as=[labels.display.names.get(name, "") for name in columns.index])
    noted = columns[
        ~candidates | (columns[["note", "shown_as"]] != "").any(axis=1) | (columns["missing"] > 0)
    ]
    # Where the table is cut short, it should lose the plainest rows.
    noted = noted.sort_values(
        "role", key=lambda roles: roles.map({Role.CANDIDATE: 2, Role.LEFT_OUT: 1}).fillna(0), kind="stable"
    )
    no_p = " The search chose features for their difference, so they have no p-value."
    return {
        "Rows and columns": [
            Section(
                "Rows",
                _who_is_who(labels),
                [rows.rename(index=wording.FOLLOW_UP_GROUPS if labels.time else {})],
            ),
            *folded(groups(labels, demographics, no_p)),
            Section(
                "Columns",
                f"Candidates: {candidates.sum():,}. These columns have another role or name, a note, or "
                "missing values.",
                [noted],
                is_folded=True,
            ),
        ]
    }


def performance(result: Performance, text: str, *, has_sites: bool = False) -> Section:
    pooling = " The curve pools the sites, while the AUC compares people within a site." if has_sites else ""
    pictures = [Picture("roc", result.plot_roc, f"ROC curve. The diagonal is chance.{pooling}")]
    if not result.calibration.empty:
        text += f" {wording.MEASURES}"
        pictures += [
            Picture(
                "calibration",
                result.plot_calibration,
                "Calibration. Points under the diagonal mean that the risk is overstated.",
            ),
            Picture(
                "decision_curve",
                result.plot_decision_curve,
                "Decision curve. The model is of use at the thresholds where it is above both other lines. "
                "This holds only at this study's share of cases.",
            ),
        ]
    tables = [result.rates, result.calibration_measures]
    tables.append(result.performance.drop([name for table in tables for name in table.index]).to_frame())
    return Section("Performance", text, [table.rename(index=readable) for table in tables], pictures)


def zones(result: Performance, labels: Labels) -> list[Section]:
    if result.zones.empty:
        return []
    text = (
        "Sensitivity is the share of cases who are not ruled out, and specificity the share of controls who "
        "are not ruled in. People between the cut-offs need another test. The shares and the predictive "
        "values are those at the prevalence in the table."
    )
    if labels.time:
        text += f" For a patient, the three zones are called {joined(labels.zones)}."
    caption = "Predictive values against prevalence, with 95% intervals."
    picture = Picture("predictive_values", result.plot_predictive_values, caption)
    return [Section("Ruling out and ruling in", text, [result.zones.rename(index=readable)], [picture])]


def correction(result: FeatureViews, *beside: Picture) -> list[Section]:
    if not result._has_views:
        return []
    pair = result._pair(None, None)
    names = result._intake.adjusted_for
    caption = (
        f"{pair.feature_title} against {pair.nuisance_title}, before and after correction for {names}, with "
        f"each group's {'means' if pair.levels else 'straight line'} and density. It describes all rows, "
        "and is no estimate of accuracy."
    )
    return [
        Section(
            "What adjusting does", pictures=[Picture("correction", result.plot_correction, caption), *beside]
        )
    ]


_COMPARED = {
    "negatives: right, wrong": ("Controls classified correctly", "Controls classified wrongly"),
    "positives: right, wrong": ("Cases classified correctly", "Cases classified wrongly"),
    "wrong: negatives, positives": ("Controls classified wrongly", "Cases classified wrongly"),
}


def misclassified(table: pd.DataFrame, by: str = "") -> Section:
    """A table for each comparison, with the two groups and their sizes as its headers."""
    tables = [] if len(table) else [table]
    for comparison, own in table.groupby(level="comparison", sort=False) if len(table) else ():
        headers = {
            side: f"{group} (n\N{NBSP}=\N{NBSP}{own[f'{side}_people'].iloc[0]})"
            for side, group in zip(("first", "second"), _COMPARED[str(comparison)], strict=True)
        }
        shown = own.droplevel("comparison")[[*headers, "p", "adjusted_p", "sparse"]]
        tables.append(shown.rename(columns=headers))
    return Section(f"Who is misclassified{by}", wording.MISCLASSIFIED, tables)
