"""What a study is asked to do with its table."""

from dataclasses import dataclass
from typing import Any

from evopanel._io.contents import Expected
from evopanel._io.missing import MissingCodes
from evopanel._utils.arguments import ColumnKeys, as_list
from evopanel._utils.privacy import SMALLEST_GROUP


def subject_names(subject: Any) -> list[Any]:
    """None leaves it to the checks whether people repeat. An empty name says that they do not."""
    return [name for name in as_list(subject) if name != ""]


@dataclass(frozen=True)
class Request:
    """The arguments of a `Study`, other than its data."""

    outcome: str
    case: Any
    control: Any
    time: str | None = None
    competing: Any = None
    adjust: ColumnKeys = None
    reference: Any = None
    subject: str | None = None
    site: str | None = None
    features: ColumnKeys = None
    exclude: ColumnKeys = None
    always: ColumnKeys = None
    ratios: Any = None
    describe: ColumnKeys = None
    follow_up: ColumnKeys = None
    categorical: ColumnKeys = None
    missing: Any = None
    display: Any = None
    average_sides: bool = False
    smallest_group: int = SMALLEST_GROUP

    @property
    def checks_codes(self) -> bool:
        return self.missing is None or bool(as_list(self.missing))

    @property
    def expected(self) -> Expected:
        optional = (self.time, self.subject, self.site)
        if len(as_list(self.outcome)) != 1 or any(len(as_list(column)) > 1 for column in optional):
            raise ValueError("outcome, time, subject and site must each be one column.")
        roles = (
            "outcome",
            "time",
            "site",
            "adjust",
            "features",
            "exclude",
            "always",
            "describe",
            "follow_up",
            "categorical",
        )
        names = [name for role in roles for name in as_list(getattr(self, role)) if isinstance(name, str)]
        subject = next((name for name in subject_names(self.subject) if isinstance(name, str)), None)
        missing = MissingCodes.of(self.missing)
        return Expected((*names, *missing.by_column), subject, missing)
