"""The table of who was used, and who was left out."""

from typing import Any

import numpy as np
import pandas as pd

from evopanel._data.people import People
from evopanel._data.variables import level_numbers, levels_of
from evopanel._utils.arguments import Integers, listing

LEFT_OUT = "left out: "


class Rows:
    """The rows that are still in use, and a count of the others by reason."""

    def __init__(self, count: int, unmatched: dict[str, int]) -> None:
        self.kept = np.ones(count, bool)
        self.left_out = {reason: count for reason, count in unmatched.items() if count}

    def drop(self, rows: Any, reason: str) -> None:
        if count := int((self.kept & np.asarray(rows)).sum()):
            self.left_out[reason] = self.left_out.get(reason, 0) + count
        self.kept &= ~np.asarray(rows)

    def drop_other_labels(self, outcome: pd.Series, rows: Any, people: Integers, smallest_group: int) -> None:
        """A label that few people have may be a name or a note, so it is counted and not quoted."""
        self.drop(outcome.isna(), f"no value for {outcome.name}")
        rows = np.asarray(rows) & self.kept
        levels = levels_of(outcome[rows])
        codes = level_numbers(outcome[rows], levels)[0]
        sizes = pd.Series(people[rows]).groupby(codes).nunique()
        common = [level for level, size in zip(levels, sizes, strict=True) if size >= smallest_group]
        is_common = np.isfinite(level_numbers(outcome, common)[0]) if common else False
        self.drop(rows & is_common, f"{outcome.name} is {listing(common, 5)}")
        self.drop(rows, f"{outcome.name} has a label of under {smallest_group} people")

    def of(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame if self.kept.all() else frame[self.kept]


def account(people: People, left_out: dict[str, int]) -> pd.DataFrame:
    groups = people.outcome.groups
    used = {"cases": groups.pop("case"), "controls": groups.pop("control"), **groups}
    used["reference only"] = ~people.modelled
    rows = {name: int(members.sum()) for name, members in used.items()}
    rows |= {LEFT_OUT + reason: count for reason, count in left_out.items()}
    counts = pd.DataFrame({"rows": {use: count for use, count in rows.items() if count}})
    counts["people"] = pd.Series(
        {name: len(np.unique(people.subjects[members])) for name, members in used.items()}, dtype="Int64"
    )
    return counts.rename_axis("use")


def left_out_of(counts: pd.DataFrame) -> dict[str, int]:
    """The reverse of `account`. Only the rows in use have a count of people."""
    rows = counts["rows"][counts["people"].isna()]
    return {str(use)[len(LEFT_OUT) :]: int(count) for use, count in rows.items()}
