"""Completes a panel's result with what only follow-up times have."""

from typing import Any

import pandas as pd

from evopanel._analyses.common.predictors import NUISANCES
from evopanel._analyses.panel.follow_up import report
from evopanel._analyses.panel.follow_up.nested import NestedFollowUp
from evopanel._analyses.panel.follow_up.result import SurvivalResult
from evopanel._analyses.panel.sites import SitesLeftOut
from evopanel._models.cox import CoxModel
from evopanel._models.risk import RiskModel
from evopanel._validation.follow_up import harrell, incidence_table, proportional_hazards, uno
from evopanel._validation.sites import NewSite


def survival_result(
    nested: NestedFollowUp, fitted: RiskModel, sites: SitesLeftOut, shared: dict[str, Any]
) -> SurvivalResult:
    """`shared` has the fields of any panel's result."""
    assert isinstance(fitted, CoxModel), "follow-up times have a Cox model"
    held_out, intake = nested.held_out, nested.intake
    of_two_groups: dict[str, Any] = {"odds_ratios": pd.DataFrame(), "misclassified": pd.DataFrame()}
    return SurvivalResult(
        **shared | of_two_groups,
        _report=report.parts,
        horizon=fitted.horizon,
        c_index=harrell(held_out).estimate(),
        uno_c_index=uno(held_out),
        c_index_gain=nested.gain_over(NUISANCES),
        new_site_c_index=NewSite.of(list(sites.held_out.values()), harrell).estimate if intake.site else None,
        hazard_ratios=shared["odds_ratios"],
        proportional_hazards=proportional_hazards(fitted, intake.cohort),
        incidence=incidence_table(held_out, intake.smallest_group),
    )
