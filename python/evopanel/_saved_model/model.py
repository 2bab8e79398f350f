"""A finished model, as it is saved, loaded and applied to new people."""

import os
import warnings
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from evopanel._intake.intake import Intake
from evopanel._io.reader import Reader
from evopanel._models.cox import CoxModel
from evopanel._models.panel import PanelModel
from evopanel._models.risk import RiskModel
from evopanel._models.wald import WaldModel
from evopanel._output.files import write_file
from evopanel._saved_model import format as model_file
from evopanel._saved_model import validation_report
from evopanel._saved_model.labelled import OutcomeColumns, read_labelled
from evopanel._saved_model.new_rows import NewRows
from evopanel._saved_model.ranges import Range
from evopanel._saved_model.validation import ValidationResult
from evopanel._utils.frames import is_frame, key_text


class Model:
    """A logistic, Cox or OPLS model, with its imputation, correction and cut-off. `load` reads one."""

    def __init__(self, contents: model_file.Contents) -> None:
        self._contents = contents
        self._fitted = contents.fitted
        self._new_rows = NewRows(contents)

    @classmethod
    def _of(cls, fitted: PanelModel, intake: Intake, *, has_signal: bool) -> Self:
        needed = {*fitted.panel, *fitted.preparation.nuisances.schema.names}
        ranges = {
            variables.names[at]: Range.of(variables.values[:, at])
            for variables in (intake.cohort.features, intake.cohort.nuisances)
            for at in variables.schema.numeric
            if variables.names[at] in needed
        }
        covariates = tuple(name for name in intake.cohort.nuisances.names if name in fitted.panel)
        contents = model_file.Contents(
            fitted=fitted,
            ranges=ranges,
            notations={name: intake.readings[name].notation for name in needed},
            labels=intake.labels,
            subject=intake.subject,
            missing=intake.missing,
            covariates=covariates,
            has_signal=has_signal,
        )
        return cls(contents)

    @property
    def panel(self) -> list[str]:
        return self._fitted.panel

    @property
    def adjust(self) -> list[str]:
        return self._new_rows.adjust

    @property
    def cutoff(self) -> float:
        """The output above which a person is called a case. For a panel it is Youden's, from training."""
        return self._fitted.cutoff

    @property
    def horizon(self) -> float | None:
        """The time by which a Cox model's probability is meant, unless `predict` is given another."""
        return self._fitted.horizon if isinstance(self._fitted, CoxModel) else None

    def _at(self, horizon: float | None) -> PanelModel:
        if horizon is None:
            return self._fitted
        if not isinstance(self._fitted, CoxModel):
            raise ValueError("horizon needs a model of follow-up times, and this one is of two groups.")
        return self._fitted.at(horizon)

    @property
    def firth(self) -> bool:
        """Whether the coefficients are Firth's, which only those of a model from version 0.1 can be."""
        return isinstance(self._fitted, WaldModel) and self._fitted.firth

    @property
    def equation(self) -> str:
        return self._fitted.equation()

    @property
    def coefficients(self) -> pd.DataFrame:
        """Each term's coefficient and, in a model of risk, its odds or hazard ratio for one unit."""
        return self._fitted.table()

    def __repr__(self) -> str:
        labels = self._contents.labels
        return f"Model of {labels.contrast()}\n{self.equation}"

    def save(self, path: str | os.PathLike[str]) -> None:
        write_file(Path(path), model_file.to_text(self._contents))

    def predict(
        self,
        data: Any,
        *,
        horizon: float | None = None,
        missing: Any = None,
        sheet: str | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
    ) -> pd.DataFrame:
        """The probability that each row is a case or, from an OPLS model, its `score`.

        Parameters
        ----------
        data : DataFrame, path, or a list of them to join on the study's `subject`
            Only the panel and `adjust` columns are needed, in any order.
        horizon : float, optional
            For a model of follow-up times: the time by which the probability is meant. `predicted` stays
            that of the model's own horizon, for which its cut-off was set.
        missing : optional
            Codes for "missing" beyond those of the study.
        sheet, encoding, decimal : str, optional
            As in `Study`.

        Returns
        -------
        DataFrame
            A row for each input row: its subject or other id, if the table has one; `probability`;
            `predicted`, the label at the cut-off; `imputed`, the panel's values that were missing;
            `reason`, which says why a row has no probability; `caution`, which says why to doubt one; and
            `panel_score`, the panel's part of the log odds or hazard, corrected for the nuisances.
        """
        labels = self._contents.labels
        expected = self._new_rows.expected(self._contents.subject, missing)
        table = Reader(sheet, encoding, decimal).read(data, expected)
        if unmatched := [f"{count} {why}" for why, count in table.unmatched.items() if count]:
            warnings.warn(f"Some rows get no prediction: {'; '.join(unmatched)}.", stacklevel=2)
        frame = table.frame
        (features, nuisances), reasons = self._new_rows.read(frame, missing)
        refused = np.array(reasons, object) != ""
        usual = np.where(refused, np.nan, self._fitted.output(features, nuisances))
        output = (
            usual
            if horizon is None
            else np.where(refused, np.nan, self._at(horizon).output(features, nuisances))
        )
        imputed = np.full(len(frame), "", object)
        for row in np.flatnonzero(np.isnan(features).any(axis=1) & ~refused):
            imputed[row] = "; ".join(np.array(self.panel)[np.isnan(features[row])])
        called = np.select([refused, usual > self.cutoff], ["", labels.case_name], labels.other_name)
        ids = (
            [expected.subject] if expected.subject in frame else filter(expected.looks_like_id, frame.columns)
        )
        # A sheet holds the id 1001 as 1001.0.
        columns = {
            name: (frame[name] if is_frame(data) else key_text(frame[name])).to_numpy()
            for name in islice(ids, 1)
        }
        columns |= {
            self._fitted.output_name: output,
            "predicted": called,
            "imputed": imputed,
            "reason": np.array(reasons, object),
            "caution": np.where(refused, "", self._new_rows.cautions(features, nuisances)),
        }
        if isinstance(self._fitted, RiskModel):
            columns["panel_score"] = np.where(refused, np.nan, self._fitted.panel_score(features, nuisances))
        return pd.DataFrame(columns, data.index if isinstance(data, pd.DataFrame) else None)

    def validate(
        self,
        data: Any,
        *,
        outcome: str | None = None,
        case: Any = None,
        control: Any = None,
        time: str | None = None,
        competing: Any = None,
        horizon: float | None = None,
        subject: str | None = None,
        missing: Any = None,
        sheet: str | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
    ) -> ValidationResult:
        """The model's AUC and calibration in a labelled cohort that took no part in its training.

        The columns, the labels and any horizon default to those of the study.
        """
        fitted = self._at(horizon)
        asked = OutcomeColumns(outcome, case, control, time, competing, subject)
        labelled = read_labelled(self._contents, Reader(sheet, encoding, decimal), data, asked, missing)
        return ValidationResult._of(fitted, self._contents, labelled, validation_report.parts)


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model.json. It is plain data, so loading one runs no code."""
    return Model(model_file.read(path))
