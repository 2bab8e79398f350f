"""Doubts that arise only once the panel is known."""

from collections.abc import Iterator

from evopanel._intake.checks.codes import possible_codes
from evopanel._intake.intake import Intake
from evopanel._utils.arguments import listing


def _codes(intake: Intake, panel: list[str]) -> Iterator[str]:
    found = possible_codes(intake.cohort, panel)
    if names := [name for name in panel if name in found and not found[name].is_like_a_count]:
        yield (
            f"The panel takes the few whole numbers of {listing(names)} as amounts, on a straight line. That "
            "suits a count or a score. Name any that are codes in categorical, and run again."
        )


def panel_doubts(intake: Intake, panel: list[str]) -> list[str]:
    return list(_codes(intake, panel))
