"""A final model: everything between a person's values and its output."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evopanel._preprocessing.pipeline import Preparation
from evopanel._preprocessing.step import sum_text
from evopanel._utils.arguments import Floats
from evopanel._utils.arrays import weighted_sum

type Predictor = Callable[[Floats, Floats], NDArray[Any]]
"""Scores rows from all their features and their nuisances. Higher means case."""


@dataclass(frozen=True, kw_only=True)
class PanelModel(ABC):
    """A weighted sum of prepared columns. Its methods take the panel's own features, in order."""

    kind: ClassVar[str]
    """Its name in model.json."""
    output_name: ClassVar[str]

    preparation: Preparation
    intercept: float
    slopes: Floats
    nuisance_slopes: Floats
    """For the first of the nuisances' columns. The others only correct the features."""
    cutoff: float
    """A higher output is called a case."""

    @property
    def panel(self) -> list[str]:
        return list(self.preparation.features.schema.names)

    @property
    def has_nuisance_terms(self) -> bool:
        return len(self.nuisance_slopes) > 0

    def panel_score(self, features: Floats, nuisances: Floats) -> Floats:
        return weighted_sum(self.preparation.apply(features, nuisances), self.slopes)

    def nuisance_terms(self, nuisances: Floats) -> Floats:
        return self.preparation.nuisances.apply(nuisances)[:, : len(self.nuisance_slopes)]

    @property
    def nuisances_in_risk(self) -> list[str]:
        terms = self.preparation.nuisances.terms()[: len(self.nuisance_slopes)]
        return list(dict.fromkeys(name for name, _ in terms))

    def linear(self, features: Floats, nuisances: Floats) -> Floats:
        total = self.intercept + self.panel_score(features, nuisances)
        if self.has_nuisance_terms:
            total += weighted_sum(self.nuisance_terms(nuisances), self.nuisance_slopes)
        return total

    @abstractmethod
    def output(self, features: Floats, nuisances: Floats) -> Floats: ...

    @abstractmethod
    def _output_formulas(self, terms: list[str]) -> dict[str, str]:
        """From the linear predictor t, or from the `terms` of its sum, to the output."""

    def _nuisance_labels(self) -> list[str]:
        return self.preparation.nuisances.labels()[: len(self.nuisance_slopes)]

    def table(self) -> pd.DataFrame:
        terms = ["(intercept)", *self.preparation.features.labels(), *self._nuisance_labels()]
        coefficients = np.r_[self.intercept, self.slopes, self.nuisance_slopes]
        return pd.DataFrame({"coefficient": coefficients}, pd.Index(terms, name="term"))

    def equation(self) -> str:
        """The whole model as text, from the user's own columns to its output."""
        formulas = {f"x{number}": text for number, text in enumerate(self.preparation.formulas(), 1)}
        terms = [*formulas, *(f"[{label}]" for label in self._nuisance_labels())]
        formulas["t"] = sum_text(self.intercept, np.r_[self.slopes, self.nuisance_slopes], terms)
        formulas |= self._output_formulas(terms)
        return "\n".join(f"{name} = {text}" for name, text in formulas.items())

    def saved(self) -> dict[str, Any]:
        """All but the preparation."""
        return {
            "intercept": self.intercept,
            "slopes": self.slopes,
            "nuisance_slopes": self.nuisance_slopes,
            "cutoff": self.cutoff,
        }

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any], preparation: Preparation) -> Self:
        fields: dict[str, Any] = {
            name: np.array(value, float) if isinstance(value, list) else value
            for name, value in saved.items()
        }
        return cls(preparation=preparation, **fields)


@dataclass(frozen=True, kw_only=True)
class OplsModel(PanelModel):
    """Its output is the linear score itself, and no probability."""

    kind = "opls"
    output_name = "score"

    def output(self, features: Floats, nuisances: Floats) -> Floats:
        return self.linear(features, nuisances)

    def _output_formulas(self, terms: list[str]) -> dict[str, str]:
        return {self.output_name: "t"}
