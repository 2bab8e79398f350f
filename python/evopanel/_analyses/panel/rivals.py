"""Fixed panels, such as the tests in use today, beside the panel that was found."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from evopanel._analyses.common.nested import Nested
from evopanel._analyses.common.predictors import named
from evopanel._analyses.panel.comparisons import difference_columns
from evopanel._analyses.panel.procedure import PanelProcedure
from evopanel._data.cohort import Cohort
from evopanel._data.diagnosis import case_rows, row_weights
from evopanel._data.feature_groups import Groups, match_columns
from evopanel._data.variables import Variables
from evopanel._intake.checks.screening import Screen
from evopanel._intake.columns.roles import Role
from evopanel._intake.intake import Intake
from evopanel._parallel.jobs import Job
from evopanel._search.methods.fixed import Fixed
from evopanel._utils.arguments import as_list
from evopanel._utils.arrays import known_ranges
from evopanel._validation.binary.paired import benefits, mean_difference, squared_errors
from evopanel._validation.binary.risk import decision_table
from evopanel._validation.evaluator import PANEL, HeldOut, Learned

_NO_PREDICTORS = (Role.OUTCOME, Role.TIME, Role.FOLLOW_UP, Role.SUBJECT, Role.SITE)


def rival_named(name: str) -> str:
    return f"rival: {name}"


def _variables(intake: Intake, names: list[str], argument: str) -> Variables:
    """A rival's columns need not be candidates, and so may not have been checked yet."""
    for name in names:
        role, reading = intake.columns["role"][name], intake.readings[name]
        if role in _NO_PREDICTORS:
            raise ValueError(f"{argument}: {name!r} is given as {role}, so it cannot be a predictor.")
        if reading.fault or not (reading.kind.is_amount or reading.kind.has_levels):
            raise ValueError(reading.fault or f"{argument}: {name!r} holds neither amounts nor levels.")
    categorical = [name for name in names if intake.readings[name].kind.has_levels]
    variables = Variables.of(intake.table[names], categorical)
    for name, span in zip(names, known_ranges(variables.values), strict=True):
        if not span:
            raise ValueError(f"{argument}: {name!r} does not vary.")
    unchecked = variables.select(
        [at for at, name in enumerate(names) if name not in intake.cohort.features.names]
    )
    if unchecked.names:
        Screen(intake.missing, {}, checks_codes=True).stop_for_codes(unchecked.names, unchecked.values)
    return variables


def rival_cohorts(intake: Intake, rivals: Groups) -> dict[str, Cohort]:
    """Each has the study's people and nuisances, and only its own features."""
    if rivals is None:
        return {}
    if not isinstance(rivals, Mapping) or not all(map(as_list, rivals.values())):
        raise ValueError('rivals must map names to columns, such as {"usual care": ["mmse", "apoe4"]}.')
    cohorts = {}
    for name, columns in rivals.items():
        argument = f"rival {name!r}"
        wanted = match_columns(intake.table.columns, columns, argument)
        own = [column for column in wanted if column not in intake.cohort.nuisances.names]
        if not own:
            raise ValueError(f"{argument} has only adjust columns. That model is already in baselines.")
        features = _variables(intake, own, argument)
        cohorts[str(name)] = replace(intake.cohort, features=features, always=tuple(range(len(own))))
    return cohorts


def fit_rival(procedure: PanelProcedure, name: str, training: Cohort, seed: int, job: Job) -> Learned:
    """With the panel's own preparation and nuisances."""
    fixed = Fixed(procedure.search.genetic, None, procedure.search.clip)
    _, selection, distiller = replace(procedure, search=fixed).select(training, seed, job)
    return Learned(named(rival_named(name), distiller.model(selection.panel), selection.panel))


def rival_table(nested: Nested, names: list[str]) -> pd.DataFrame:
    """Each difference is the panel's figure less the rival's.

    Net benefit is at a threshold equal to the share of cases, where testing can gain the most.
    """
    held_out = nested.held_out.in_two_groups
    weights = row_weights(held_out)
    threshold = float(np.average(case_rows(held_out), weights=weights))
    rows = {}
    for name in names:
        rival = rival_named(name)
        row = nested.auc_row(rival) | difference_columns(nested, "difference", PANEL, rival)
        measures = {
            "brier": [squared_errors(held_out, model) for model in (PANEL, rival)],
            "net_benefit": [benefits(held_out, model, threshold) for model in (PANEL, rival)],
        }
        for measure, (ours, theirs) in measures.items():
            gap = mean_difference(held_out, ours, theirs)
            row[measure] = float(np.average(theirs, weights=weights))
            row |= {
                f"{measure}_difference{end}": value
                for end, value in zip(("", "_low", "_high"), vars(gap).values(), strict=True)
            }
        rows[name] = row | {"net_benefit_threshold": threshold}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("rival")


def rival_benefits(held_out: HeldOut, names: list[str]) -> dict[str, pd.Series]:
    """Further columns for the decision curve."""
    is_case, weights = case_rows(held_out), row_weights(held_out)
    return {
        rival: decision_table(held_out.scores[rival], is_case, weights)["net_benefit"]
        for rival in map(rival_named, names)
    }
