"""A finished model, as it is saved, loaded and applied to new people."""

import os
import warnings
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from evopanel._data.cohort import Cohort
from evopanel._data.ratios import parts_of
from evopanel._data.variables import Schema, Variables
from evopanel._help import explained
from evopanel._intake.intake import Intake
from evopanel._io.reader import Reader
from evopanel._models.cox import CoxModel
from evopanel._models.cutoffs import zone_numbers
from evopanel._models.panel import PanelModel
from evopanel._models.risk import RiskModel
from evopanel._models.wald import WaldModel
from evopanel._output.files import write_file
from evopanel._saved_model import adaptation, validation_report
from evopanel._saved_model import format as model_file
from evopanel._saved_model.labelled import OutcomeColumns, read_labelled
from evopanel._saved_model.new_rows import NewRows
from evopanel._saved_model.origin import Origin, Sites
from evopanel._saved_model.ranges import Range
from evopanel._saved_model.validation import ValidationResult
from evopanel._stats.intervals import Estimate
from evopanel._utils.arguments import share
from evopanel._utils.frames import is_frame, key_text


@explained
class Model:
    """A finished logistic, Cox or OPLS model. A result has one as its `model`, and `load` reads one.

    Attributes
    ----------
    panel
    adjust : list of str
        The other columns that it needs, such as age.
    cutoff : float
        The output above which a person is called a case. For a panel it is Youden's, from training.
    horizon : float or None
        For follow-up times, the time by which its probability is meant.
    equation : str
        The whole model, as a formula.
    firth : bool
        Whether the coefficients are Firth's, as only those of a format 1 file can be.
    coefficients

    Examples
    --------
    >>> import evopanel as ep
    >>> csf = ep.datasets.load_csf()
    >>> markers = ["tau", "VEGF", "IL_7"]
    >>> study = ep.Study(csf, "Class", "Impaired", "Control", adjust="age", features=markers)
    >>> model = study.find_panel(2, random_state=0).model
    >>> model.panel, model.adjust
    (['tau', 'VEGF'], ['age'])
    """

    def __init__(self, contents: model_file.Contents) -> None:
        self._contents = contents
        self._fitted = contents.fitted
        self._new_rows = NewRows(contents)

    @classmethod
    def _of(
        cls,
        fitted: PanelModel,
        intake: Intake,
        *,
        has_signal: bool,
        accuracy: Estimate,
        wrong_slope: Estimate | None = None,
    ) -> Self:
        cohort, preparation = intake.cohort, fitted.preparation
        ratios = {name: parts for name, parts in intake.ratios.items() if name in fitted.panel}
        parts = Schema(tuple(parts_of(ratios)), {})
        columns = dict(zip(parts.names, parts.parse(intake.table)[0].T, strict=True))
        for variables in (cohort.features, cohort.nuisances):
            columns |= zip(variables.names, variables.values.T, strict=True)
        schemas = preparation.features.schema, preparation.nuisances.schema
        features, nuisances = (
            Variables(schema, np.reshape([columns[name] for name in schema.names], (-1, len(intake.table))).T)
            for schema in schemas
        )
        every = (*schemas, parts)
        labels = intake.labels
        shown = labels.display.only(
            [labels.outcome, labels.time, *(name for own in every for name in own.names)]
        )
        contents = model_file.Contents(
            fitted=fitted,
            ranges={
                name: Range.of(columns[name]) for own in every for name in own.names if name not in own.levels
            },
            notations={name: intake.readings[name].notation for own in every for name in own.names},
            labels=replace(labels, display=shown),
            subject=intake.subject,
            missing=intake.missing,
            covariates=tuple(name for name in cohort.nuisances.names if name in fitted.panel),
            has_signal=has_signal,
            ratios=ratios,
            sites=Sites.of(intake),
            origin=Origin.of(fitted, Cohort(features, nuisances, cohort.people), accuracy, wrong_slope),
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
        if horizon is None or horizon == self.horizon:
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
        text = self._fitted.equation()
        for name, (top, bottom) in self._contents.ratios.items():
            text = text.replace(f"[{name}]", f"([{top}] / [{bottom}])")
        return text

    @property
    def coefficients(self) -> pd.DataFrame:
        """Each term's coefficient and, in a model of risk, its odds or hazard ratio for one unit."""
        return self._fitted.table()

    def __repr__(self) -> str:
        labels = self._contents.labels
        return f"Model of {labels.contrast}\n{self.equation}"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, which `load` reads. It holds no rows of the study.

        Parameters
        ----------
        path : path
            The file to write or replace.

        Examples
        --------
        >>> import evopanel as ep
        >>> csf = ep.datasets.load_csf()
        >>> markers = ["tau", "VEGF", "IL_7"]
        >>> study = ep.Study(csf, "Class", "Impaired", "Control", adjust="age", features=markers)
        >>> model = study.find_panel(2, random_state=0).model
        >>> model.save("model.json")
        """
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
            For a model of follow-up times: the time by which the probability is meant. `predicted` and
            `zone` stay those of the model's own horizon, for which its cut-offs were set.
        missing, sheet, encoding, decimal

        Returns
        -------
        DataFrame
            A row for each input row: its subject or other id, if the table has one; `probability`;
            `predicted`, the label at the cut-off; `imputed`, the panel's values that were missing;
            `reason`, which says why a row has no probability; `caution`, which says why to doubt one;
            `panel_score`, the panel's part of the log odds or hazard, corrected for the nuisances; and
            `zone`, which is "rule out", "grey" or "rule in". A model of follow-up times adds the
            `horizon` of the probability. Its `predicted` is "above cut-off" or "below cut-off", and its
            `zone` is "low risk", "intermediate risk" or "high risk".

        Examples
        --------
        >>> import evopanel as ep
        >>> csf = ep.datasets.load_csf()
        >>> markers = ["tau", "VEGF", "IL_7"]
        >>> study = ep.Study(csf, "Class", "Impaired", "Control", adjust="age", features=markers)
        >>> model = study.find_panel(2, random_state=0).model
        >>> model.predict(csf.head(2))["predicted"].tolist()
        ['Control', 'Impaired']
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
        below, above = labels.calls
        called = np.select([refused, usual > self.cutoff], ["", above], below)
        ids = (
            [expected.subject] if expected.subject in frame else filter(expected.looks_like_id, frame.columns)
        )
        # A sheet holds the id 1001 as 1001.0.
        columns = {
            name: (frame[name] if is_frame(data) else key_text(frame[name])).to_numpy()
            for name in islice(ids, 1)
        }
        columns[self._fitted.output_name] = output
        if self.horizon is not None:
            meant = labels.length(self.horizon if horizon is None else horizon)
            columns["horizon"] = np.full(len(frame), meant, object)
        columns |= {
            "predicted": called,
            "imputed": imputed,
            "reason": np.array(reasons, object),
            "caution": np.where(refused, "", self._new_rows.cautions(frame, features, nuisances)),
        }
        if isinstance(self._fitted, RiskModel):
            columns["panel_score"] = np.where(refused, np.nan, self._fitted.panel_score(features, nuisances))
            if len(self._fitted.zone_cutoffs):
                zones = np.array(labels.zones)[zone_numbers(usual, *self._fitted.zone_cutoffs)]
                columns["zone"] = np.where(refused, "", zones)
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
        prevalence: float | None = None,
        subject: str | None = None,
        missing: Any = None,
        sheet: str | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
    ) -> ValidationResult:
        """Measure the model's AUC and calibration in people who took no part in its training.

        Parameters
        ----------
        data : DataFrame, path, or a list of them
            It needs the panel, the `adjust` columns and the outcome.
        outcome, time, subject : str, optional
            The columns with the diagnosis, the follow-up time and the person. By default, the study's.
        case, control, competing : label or list of labels, optional
            The labels of those groups. By default, the study's.
        horizon : float, optional
            For follow-up times: the time by which risks are meant. By default, the model's.
        prevalence : float, optional
            The share of cases for which `zones` gives its predictive values. By default, the table's.
        missing, sheet, encoding, decimal

        Returns
        -------
        ValidationResult

        Examples
        --------
        >>> import evopanel as ep
        >>> csf = ep.datasets.load_csf()
        >>> markers = ["tau", "VEGF", "IL_7"]
        >>> study = ep.Study(csf[:250], "Class", "Impaired", "Control", adjust="age", features=markers)
        >>> result = study.find_panel(2, random_state=0).model.validate(csf[250:])
        >>> result.verdict.split(":")[0]
        'The model discriminates here'
        """
        fitted = self._at(horizon)
        asked = OutcomeColumns(outcome, case, control, time, competing, subject)
        labelled = read_labelled(self._contents, Reader(sheet, encoding, decimal), data, asked, missing)
        labelled.check_for_validation()
        prevalence = None if prevalence is None else share("prevalence", prevalence)
        return ValidationResult._of(fitted, self._contents, labelled, prevalence, validation_report.parts)

    def adapt(
        self,
        data: Any = None,
        *,
        prevalence: float | None = None,
        outcome: str | None = None,
        case: Any = None,
        control: Any = None,
        time: str | None = None,
        competing: Any = None,
        subject: str | None = None,
        missing: Any = None,
        sheet: str | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
    ) -> Self:
        """A new model for another site, or for another share of cases. This one stays as it is.

        Validate the new model on other people than those in `data`.

        Parameters
        ----------
        data : DataFrame or path, optional
            People of one site. The healthy ones, at least ten, show how its measurements are offset. If there
            are also ten cases, the risks are set to their share, unless `prevalence` is given.
        prevalence : float, optional
            The share of cases where the model will be used.
        outcome, time, subject : str, optional
            The columns with the diagnosis, the follow-up time and the person. By default, the study's.
        case, control, competing : label or list of labels, optional
            The labels of those groups. By default, the study's.
        missing, sheet, encoding, decimal

        Returns
        -------
        Model

        Examples
        --------
        >>> from evopanel import Study, datasets
        >>> csf = datasets.load_csf()
        >>> model = Study(csf, "Class", "Impaired", "Control", always="tau", features=[]).find_panel().model
        >>> float(model.adapt(prevalence=0.05).predict(csf)["probability"].mean().round(2))
        0.07
        """
        prevalence = None if prevalence is None else share("prevalence", prevalence)
        if data is None:
            if prevalence is None:
                raise ValueError("adapt needs local people, a prevalence, or both.")
            return type(self)(adaptation.for_prevalence(self._contents, prevalence))
        asked = OutcomeColumns(outcome, case, control, time, competing, subject)
        local = read_labelled(self._contents, Reader(sheet, encoding, decimal), data, asked, missing)
        return type(self)(adaptation.for_local_people(self._contents, local, prevalence))


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model.json. It is plain data, so loading one runs no code.

    Parameters
    ----------
    path : path
        The model.json of a saved result, or a file from `Model.save`.

    Returns
    -------
    Model

    Examples
    --------
    >>> import evopanel as ep
    >>> csf = ep.datasets.load_csf()
    >>> markers = ["tau", "VEGF", "IL_7"]
    >>> study = ep.Study(csf, "Class", "Impaired", "Control", adjust="age", features=markers)
    >>> study.find_panel(2, random_state=0).save("out")
    >>> ep.load("out/model.json").panel
    ['tau', 'VEGF']
    """
    return Model(model_file.read(path))
