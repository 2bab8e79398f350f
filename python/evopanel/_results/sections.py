"""Sections that several reports share."""

import pandas as pd

from evopanel._data.labels import Labels
from evopanel._intake.columns.roles import Role
from evopanel._output.html import Parts, Picture, Section
from evopanel._output.table_text import readable
from evopanel._results import wording
from evopanel._results.feature_views import FeatureViews
from evopanel._results.performance import Performance
from evopanel._utils.words import joined


def _who_is_who(labels: Labels) -> str:
    if labels.time:
        return f"Here, cases had the event ({labels.event}) at any time, and controls were censored."
    return f"Cases are {labels.case_name}, and controls are {labels.control_name}."


def at_horizon(by: str) -> str:
    return (
        f"Here, cases had the event {by}, and controls did not. People who were censored earlier are stood "
        "for by those still followed."
    )


def groups(demographics: pd.DataFrame, remark: str = "") -> Section:
    text = (
        "Uncorrected values, from one row for each person: the mean ± SD with Student's t-test, or counts "
        "with "
        f"the chi-square test.{remark}"
    )
    tests = demographics.filter(regex="^p_")
    apart = [demographics.drop(columns=tests.columns), tests[1:]]
    return Section("The groups", text, apart if tests.shape[1] > 1 else [demographics])


def account(labels: Labels, rows: pd.DataFrame, columns: pd.DataFrame, demographics: pd.DataFrame) -> Parts:
    candidates = columns["role"] == Role.CANDIDATE
    noted = columns[~candidates | (columns["note"] != "") | (columns["missing"] > 0)]
    # Where the table is cut short, it should lose the plainest rows.
    noted = noted.sort_values(
        "role", key=lambda roles: roles.map({Role.CANDIDATE: 2, Role.LEFT_OUT: 1}).fillna(0), kind="stable"
    )
    return {
        "Rows and columns": [
            Section("Rows", _who_is_who(labels), [rows]),
            groups(demographics, " A feature that a search chose has no p-value."),
            Section(
                "Columns",
                f"Candidates: {candidates.sum():,}. These columns have another role, a note, or missing "
                f"values.",
                [noted],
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


def zones(result: Performance) -> list[Section]:
    if result.zones.empty:
        return []
    text = (
        "Sensitivity is the share of cases who are not ruled out, and specificity the share of controls who "
        "are not ruled in. People between the cut-offs need another test. The shares and the predictive "
        "values are those at the prevalence in the table."
    )
    caption = "Predictive values against prevalence, with 95% intervals."
    picture = Picture("predictive_values", result.plot_predictive_values, caption)
    return [Section("Ruling out and ruling in", text, [result.zones.rename(index=readable)], [picture])]


def correction(result: FeatureViews, *beside: Picture) -> list[Section]:
    if not result._has_views:
        return []
    pair = result._pair(None, None)
    names = joined(result._intake.cohort.nuisances.names)
    caption = (
        f"{pair.feature} against {pair.nuisance}, before and after correction for {names}, with each group's "
        f"{'means' if pair.levels else 'straight line'} and density. It describes all rows, and is no "
        "estimate of accuracy."
    )
    return [
        Section(
            "What adjusting does", pictures=[Picture("correction", result.plot_correction, caption), *beside]
        )
    ]


def misclassified(title: str, table: pd.DataFrame) -> Section:
    """Each group's size joins its summary, which keeps the table narrow enough to print."""
    if not table.empty:
        sized = {
            side: table[side] + " (n\N{NBSP}=\N{NBSP}" + table[f"{side}_people"].astype(str) + ")"
            for side in ("first", "second")
        }
        table = table.assign(**sized)[["first", "second", "p", "adjusted_p", "sparse"]]
    return Section(title, wording.MISCLASSIFIED, [table])
