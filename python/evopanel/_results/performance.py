"""What results hold of how well their predictions do."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from evopanel._plots import clinic
from evopanel._plots import performance as plots
from evopanel._stats.intervals import Estimate
from evopanel._validation.binary.zones import predictive_values

if TYPE_CHECKING:
    from evopanel._plots.chart import Chart


@dataclass(repr=False, eq=False, kw_only=True)
class Performance:
    auc: Estimate
    performance: pd.Series
    rates: pd.DataFrame
    roc: pd.DataFrame
    calibration: pd.DataFrame
    calibration_measures: pd.DataFrame
    decision_curve: pd.DataFrame
    zones: pd.DataFrame

    def plot_roc(self) -> "Chart":
        """The ROC curve of people whom the model had not seen, and the rates at the cut-off.

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        return plots.roc(
            {f"AUC {self.auc.value:.2f} ({self.auc.low:.2f} to {self.auc.high:.2f})": self.roc}, self.rates
        )

    def plot_calibration(self) -> "Chart":
        """The share of cases in each band of predicted risk.

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        return plots.calibration(_of_probabilities(self.calibration))

    def plot_decision_curve(self) -> "Chart":
        """The net benefit of acting on the model, against acting on everyone or on nobody.

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        return plots.decision_curve(_of_probabilities(self.decision_curve))

    def plot_predictive_values(self) -> "Chart":
        """How far ruling in and ruling out can be trusted, at each prevalence.

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        if self.zones.empty:
            raise ValueError("This figure needs the two cut-offs of a model from find_panel.")
        return clinic.predictive_values(predictive_values(self.zones), self.zones["value"]["prevalence"])


def _of_probabilities(table: pd.DataFrame) -> pd.DataFrame:
    if table.empty:
        raise ValueError("This figure needs probabilities, and an OPLS score is not one.")
    return table
