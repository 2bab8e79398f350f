"""What the values of a table add to a suggested command. Each addition says how to undo it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from evopanel._intake.checks.codes import possible_codes
from evopanel._intake.checks.copies import near_copies
from evopanel._intake.checks.site_gaps import HARDLY_MEASURED, gap_shares
from evopanel._intake.columns.roles import Role
from evopanel._intake.intake import Intake
from evopanel._utils.arguments import as_list, listing

# Zeros in many columns are usually values under a limit of detection, and so is a 0 that many people have.
_MOST_COLUMNS_WITH_ZEROS = 5
_MOST_ZEROS = 1 / 3
# Longer scales, and many columns that are numbered from 1, are usually ratings.
_MOST_KINDS, _MOST_NUMBERED = 4, 5
_MOST_NAMED = 12


@dataclass(frozen=True)
class Amendment:
    option: str
    items: list[Any]
    remark: str

    def applied(self, roles: dict[str, Any]) -> dict[str, Any]:
        given = roles[self.option]
        return roles | {
            self.option: [*([given] if isinstance(given, Mapping) else as_list(given)), *self.items]
        }


def _codes(intake: Intake) -> Iterator[Amendment]:
    found = possible_codes(intake.cohort, intake.named(Role.CANDIDATE))
    numbered = [
        name for name, own in found.items() if own.is_numbered_from_one and len(own.values) <= _MOST_KINDS
    ]
    signs = dict.fromkeys(numbered if len(numbered) <= _MOST_NUMBERED else [], "it is numbered from 1")
    signs |= {name: "it skips numbers" for name, own in found.items() if own.skips_numbers}
    for name, sign in signs.items():
        remark = (
            f"It reads {name!r} as codes, since {sign}. If it is an amount, take it out of --categorical."
        )
        yield Amendment("categorical", [name], remark)


def _zeros(intake: Intake) -> Iterator[Amendment]:
    candidates = intake.named(Role.CANDIDATE)
    for name, count in intake.zeros.items() if len(intake.zeros) <= _MOST_COLUMNS_WITH_ZEROS else ():
        if name in candidates and count <= _MOST_ZEROS * len(intake.table):
            remark = (
                f"It reads 0 in {name!r} as missing ({count} of {len(intake.table)} rows), since that is far "
                f'below all other values. If 0 is real, write "{name}=" in place of "{name}=0".'
            )
            yield Amendment("missing", [{name: 0}], remark)


def _copies(intake: Intake) -> Iterator[Amendment]:
    for name, nuisance in near_copies(intake.cohort).items():
        remark = (
            f"It excludes {name!r}, which is nearly a copy of {nuisance!r}. If their difference is what you "
            "study, take it out of --exclude."
        )
        yield Amendment("exclude", [name], remark)


def _unmeasured(intake: Intake) -> Iterator[Amendment]:
    lacking = (gap_shares(intake.cohort, intake.named(Role.CANDIDATE)) > HARDLY_MEASURED).mean()
    if names := lacking.index[lacking >= 0.5].tolist():
        remark = (
            f"It excludes {listing(names)}, which half of the sites or more hardly measured. To study them, "
            "take them out of --exclude."
        )
        yield Amendment("exclude", names, remark)


def amendments(intake: Intake) -> list[Amendment]:
    return [*_codes(intake), *_zeros(intake), *_copies(intake), *_unmeasured(intake)]


def remaining_codes(intake: Intake) -> list[str]:
    """A remark on the columns of which the values do not tell."""
    if not (names := possible_codes(intake.cohort, intake.named(Role.CANDIDATE))):
        return []
    return [
        f"These are read as amounts: {listing(names, _MOST_NAMED)}. That suits a count or a score. Give any "
        "that are codes to --categorical."
    ]
