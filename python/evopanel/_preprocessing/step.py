"""What every fitted step of a preparation can do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from evopanel._utils.arguments import Floats


@dataclass(frozen=True)
class Step(ABC):
    """A step's fields are arrays. Its twin in calculator.js has the same name, and reads the same fields."""

    name: ClassVar[str]
    by_column: ClassVar[tuple[str, ...]]
    """The fields whose last axis has an entry for each column."""

    @abstractmethod
    def apply(self, columns: Floats, nuisances: Floats) -> Floats:
        """Never changes `columns`, and rounds each row alike, so that equal rows stay tied."""

    def describe(self, value: str, column: int, nuisances: Sequence[str]) -> str:
        """The formula of one column after this step, given its formula before."""
        return value

    def select(self, columns: list[int]) -> Self:
        return replace(self, **{name: getattr(self, name).take(columns, -1) for name in self.by_column})

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """One step from those of neighbouring blocks of columns."""
        arrays = {name: np.hstack([getattr(part, name) for part in parts]) for name in cls.by_column}
        return replace(parts[0], **arrays)

    def saved(self) -> dict[str, Any]:
        return {"step": self.name} | {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        return cls(*(np.array(saved[field.name], float) for field in fields(cls)))


def sum_text(constant: float, slopes: Floats, terms: Sequence[str]) -> str:
    """Such as "0.5 - 2 * x1"."""
    text = f"{constant:.8g}"
    for slope, term in zip(slopes, terms, strict=True):
        text += f" {'-' if slope < 0 else '+'} {abs(slope):.8g} * {term}"
    return text
