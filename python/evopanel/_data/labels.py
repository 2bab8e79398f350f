"""Reads the outcome from a table: its labels, and any follow-up times."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from evopanel._data.diagnosis import Diagnosis
from evopanel._data.display import Display
from evopanel._data.outcome import EVENT, NO_EVENT, UNMODELLED, Outcome
from evopanel._data.survival import Survival
from evopanel._data.variables import Schema, is_date, level_key, level_numbers, level_text, levels_of
from evopanel._utils.arguments import Flags, Floats, as_list, listing, suggestion
from evopanel._utils.privacy import row_names

# Such a label means nothing without the name of its column.
_CODE = re.compile(r"\W?\d.*|.|yes|no|true|false|pos(itive)?|neg(ative)?|present|absent", re.IGNORECASE)
_DEATH = re.compile(r"dea(d|th)|died|deceased|mortal", re.IGNORECASE)


def _has_label(column: pd.Series, labels: tuple[str, ...]) -> Flags:
    return np.isfinite(level_numbers(column, labels)[0])


def _read_times(column: pd.Series, needed: Flags) -> Floats:
    name = column.name
    if is_date(column[needed]):
        raise ValueError(
            f"time: {name!r} holds dates or times. Give the length of follow-up as a plain number, such as "
            "the years from baseline to the event or to the last visit."
        )
    times = np.full(len(column), np.nan)
    times[needed] = Schema((str(name),), {}).encode(column[needed].to_frame())[:, 0]
    for fault, is_faulty in {"is missing": np.isnan(times), "is negative": times < 0}.items():
        if (rows := needed & is_faulty).any():
            raise ValueError(
                f"time: {name!r} {fault} in {row_names(column.index, rows)}. Everyone needs the time from "
                "baseline to the event or, without one, to the end of their follow-up."
            )
    return times


@dataclass(frozen=True)
class Labels:
    outcome: str
    case: tuple[str, ...]
    control: tuple[str, ...]
    reference: tuple[str, ...]
    """With follow-up times this is by default empty, which means everyone."""
    time: str | None = None
    competing: tuple[str, ...] = ()
    display: Display = field(default_factory=Display)

    @staticmethod
    def known(column: pd.Series, labels: Any, argument: str) -> tuple[str, ...]:
        """Checks labels against a column, and takes their spelling from it."""
        held = {level_key(level): level for level in levels_of(column)}
        for label in as_list(labels) or [None]:
            if label is None or level_key(label) not in held:
                remedy = " If nobody had one, leave competing out." if argument == "competing" else ""
                raise ValueError(
                    f"{argument} is {listing([label])}, but {column.name!r} holds "
                    f"{listing(held.values()) or 'nothing'}.{suggestion(level_text(label), held.values())}"
                    f"{remedy}"
                )
        return tuple(dict.fromkeys(held[level_key(label)] for label in as_list(labels)))

    @classmethod
    def of(
        cls,
        column: pd.Series,
        case: Any,
        control: Any,
        reference: Any,
        time: str | None = None,
        competing: Any = None,
    ) -> Self:
        if as_list(competing) and time is None:
            raise ValueError("competing needs follow-up times. Give their column as time.")
        given = {"case": case, "control": control, "reference": reference, "competing": competing}
        if time is None and reference is None:
            given["reference"] = control
        needed = ("case",) if time else ("case", "control", "reference")
        found: dict[str, Any] = {
            argument: cls.known(column, labels, argument) if argument in needed or as_list(labels) else ()
            for argument, labels in given.items()
        }
        for first, second in (
            ("case", "control"),
            ("case", "reference"),
            ("case", "competing"),
            ("control", "competing"),
        ):
            if both := [label for label in found[first] if label in found[second]]:
                raise ValueError(f"{listing(both)} is given as both {first} and {second}.")
        return cls(str(column.name), time=time, **found)

    def given(self, column: pd.Series, case: Any, control: Any, competing: Any) -> Self:
        """For another cohort. Labels that are not given stay."""
        if case is None and control is None and competing is None:
            return self
        held = set(map(level_key, levels_of(column))) - set(map(level_key, as_list(case) + as_list(control)))
        labels = self.of(
            column,
            self.case if case is None else case,
            self.control if control is None else control,
            None,
            self.time,
            [label for label in self.competing if level_key(label) in held]
            if competing is None
            else competing,
        )
        return replace(labels, display=self.display)

    def read(self, frame: pd.DataFrame) -> Outcome:
        """Rows with none of the labels are unmodelled."""
        column = frame[self.outcome]
        groups = [_has_label(column, labels) for labels in (self.case, (*self.control, *self.competing))]
        strata = np.select(groups, [EVENT, NO_EVENT], UNMODELLED)
        if self.time is None:
            return Diagnosis.of(strata)
        # To leave such people out would bias every risk, since they were at risk for a while.
        unknown = (
            (strata == UNMODELLED) & ~_has_label(column, self.reference) & frame[self.time].notna().to_numpy()
        )
        if unknown.any():
            raise ValueError(
                f"{self.outcome!r} has an unknown status in {row_names(frame.index, unknown)}: "
                f"{listing(levels_of(column[unknown])) or 'it is empty'}. Give each status as case "
                "(the event), control (censored) or competing."
            )
        times = _read_times(frame[self.time], strata != UNMODELLED)
        return Survival.of(strata, times, _has_label(column, self.competing))

    def reference_rows(self, frame: pd.DataFrame) -> Flags:
        return _has_label(frame[self.outcome], self.reference or (*self.case, *self.control, *self.competing))

    def shown(self, labels: Sequence[str]) -> str:
        """Such as "AD" or, for a code, "disease = 1"."""
        names = [self.display.level(self.outcome, label) for label in labels]
        text = " or ".join(names)
        return f"{self.display.name(self.outcome)} = {text}" if any(map(_CODE.fullmatch, names)) else text

    @property
    def event(self) -> str:
        return self.shown(self.case)

    def length(self, time: float) -> str:
        """Such as "24 months"."""
        return self.display.length_of_time(str(self.time), time) or f"a follow-up time of {time:g}"

    @property
    def hint_on_unit(self) -> str:
        """For a follow-up time whose unit is not known."""
        if not self.time or self.display.length_of_time(self.time, 1):
            return ""
        return (
            f"If {self.time!r} is in years, say, give display={{{self.time!r}: 'years'}} "
            f'(--display "{self.time}=years") for the report to say so.'
        )

    def by(self, horizon: float) -> str:
        return f"within {self.length(horizon)}"

    @property
    def calls(self) -> tuple[str, str]:
        """What is said of a person under the cut-off, and above it. A later risk is no diagnosis."""
        return ("below cut-off", "above cut-off") if self.time else (self.control_name, self.case_name)

    @property
    def zones(self) -> tuple[str, ...]:
        return (
            ("low risk", "intermediate risk", "high risk") if self.time else ("rule out", "grey", "rule in")
        )

    @property
    def caution_on_deaths(self) -> str:
        """For follow-up with no competing event, unless the event is itself death."""
        if not self.time or self.competing or _DEATH.search(f"{self.outcome} {self.event}"):
            return ""
        return (
            "with no competing event, a risk is that of someone who does not die first, and is too high "
            "where many do"
        )

    @property
    def case_name(self) -> str:
        return " or ".join(self.case)

    @property
    def control_name(self) -> str:
        return " or ".join(self.control)

    @property
    def contrast(self) -> str:
        """For a title, such as "AD against Control"."""
        if self.time:
            return f"time to the event ({self.event})"
        return f"{self.event} against {self.shown(self.control)}"

    @property
    def both_groups(self) -> str:
        """For a sentence, such as "the AD and Control groups"."""
        cases, controls = self.event, self.shown(self.control)
        if " " in cases + controls:
            return f"cases ({cases}) and controls ({controls})"
        return f"the {cases} and {controls} groups"
