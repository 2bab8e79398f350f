"""Reads the outcome column into cases, controls and the reference group."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from evopanel._data.diagnosis import Diagnosis
from evopanel._data.outcome import EVENT, NO_EVENT, UNMODELLED, Outcome
from evopanel._data.variables import level_key, level_numbers, level_text, levels_of
from evopanel._utils.arguments import Flags, as_list, listing, suggestion


def _has_label(column: pd.Series, labels: tuple[str, ...]) -> Flags:
    return np.isfinite(level_numbers(column, labels)[0])


@dataclass(frozen=True)
class Labels:
    outcome: str
    case: tuple[str, ...]
    control: tuple[str, ...]
    reference: tuple[str, ...]

    @staticmethod
    def known(column: pd.Series, labels: Any, argument: str) -> tuple[str, ...]:
        """Checks labels against a column, and takes their spelling from it."""
        held = {level_key(level): level for level in levels_of(column)}
        for label in as_list(labels) or [None]:
            if label is None or level_key(label) not in held:
                raise ValueError(
                    f"{argument} is {listing([label])}, but {column.name!r} holds "
                    f"{listing(held.values()) or 'nothing'}.{suggestion(level_text(label), held.values())}"
                )
        return tuple(dict.fromkeys(held[level_key(label)] for label in as_list(labels)))

    @classmethod
    def of(cls, column: pd.Series, case: Any, control: Any, reference: Any) -> Self:
        given = {"case": case, "control": control, "reference": control if reference is None else reference}
        found = {argument: cls.known(column, labels, argument) for argument, labels in given.items()}
        for argument in ("control", "reference"):
            if both := [label for label in found["case"] if label in found[argument]]:
                raise ValueError(f"{listing(both)} is given as both case and {argument}.")
        return cls(str(column.name), **found)

    def read(self, frame: pd.DataFrame) -> Outcome:
        """Rows with neither group's label are unmodelled."""
        groups = [_has_label(frame[self.outcome], labels) for labels in (self.case, self.control)]
        return Diagnosis.of(np.select(groups, [EVENT, NO_EVENT], UNMODELLED))

    def reference_rows(self, frame: pd.DataFrame) -> Flags:
        return _has_label(frame[self.outcome], self.reference)

    @property
    def case_name(self) -> str:
        return " or ".join(self.case)

    @property
    def control_name(self) -> str:
        return " or ".join(self.control)

    def contrast(self, word: str = "against") -> str:
        """Such as "AD against Control". Codes mean nothing alone, so they follow the column's name."""
        text = f"{self.case_name} {word} {self.control_name}"
        return text if len(self.case[0]) > 1 and self.case[0][0].isalpha() else f"{self.outcome} {text}"
