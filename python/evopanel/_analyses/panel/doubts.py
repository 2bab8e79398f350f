"""Doubts that arise only once the panel is known."""

from collections.abc import Iterator

import pandas as pd

from evopanel._intake.checks.codes import possible_codes
from evopanel._intake.checks.site_gaps import HARDLY_MEASURED
from evopanel._intake.intake import Intake
from evopanel._utils.arguments import listing


def _codes(intake: Intake, panel: list[str]) -> Iterator[str]:
    found = possible_codes(intake.cohort, panel)
    if names := [name for name in panel if name in found and not found[name].is_like_a_count]:
        yield (
            f"The panel takes the few whole numbers of {listing(names)} as amounts, on a straight line. That "
            "suits a count or a score. Name any that are codes in categorical, and run again."
        )


def _unmeasured(site_gaps: pd.DataFrame) -> Iterator[str]:
    sparse = site_gaps[site_gaps["share"] > HARDLY_MEASURED].reset_index()
    if places := [f"{name!r} at {listing(own['site'], 4)}" for name, own in sparse.groupby("feature")]:
        yield (
            f"Some sites hardly measured a feature of the panel: {'; '.join(places)}. Over "
            f"{HARDLY_MEASURED:.0%} of its values there were filled in, so the evidence for it comes from "
            "the other sites. Consider exclude."
        )


def panel_doubts(intake: Intake, panel: list[str], site_gaps: pd.DataFrame) -> list[str]:
    return [*_codes(intake, panel), *_unmeasured(site_gaps)]
