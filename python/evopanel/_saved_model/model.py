"""A finished model, as it is saved, loaded and applied to new people."""

import os
import warnings
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evopanel._data.cohort import Cohort
from evopanel._data.labels import Labels
from evopanel._data.people import People, subject_ids
from evopanel._data.variables import Variables
from evopanel._intake.accounting import Rows, account
from evopanel._intake.checks.refusals import check_people, stop_for_repeating_id
from evopanel._intake.columns.cells import as_numbers, without_gaps
from evopanel._intake.columns.kinds import read_columns
from evopanel._intake.columns.levels import Notation
from evopanel._intake.columns.names import named_like_person
from evopanel._intake.intake import Intake
from evopanel._intake.request import subject_names
from evopanel._io.contents import Expected
from evopanel._io.freesurfer import paired_sides, with_means
from evopanel._io.reader import Reader
from evopanel._models.logistic import LogisticModel
from evopanel._models.panel import PanelModel
from evopanel._models.wald import WaldModel
from evopanel._output.files import write_file
from evopanel._saved_model import format as model_file
from evopanel._saved_model import validation_report
from evopanel._saved_model.ranges import Range
from evopanel._saved_model.validation import ValidationResult
from evopanel._utils.arguments import Floats, as_list, listing, suggestion
from evopanel._utils.frames import columns_of_kind, find_columns, is_frame, key_text, with_columns
from evopanel._utils.privacy import SMALLEST_GROUP

NO_SIGNAL = "the study that made this model found no signal"


class Model:
    """A logistic or OPLS model, with its imputation, correction and cut-off. `evopanel.load` reads one."""

    def __init__(self, contents: model_file.Contents) -> None:
        self._contents = contents
        self._fitted = contents.fitted
        self._schemas = self._fitted.preparation.features.schema, self._fitted.preparation.nuisances.schema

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
        return list(self._schemas[1].names)

    @property
    def cutoff(self) -> float:
        """The output above which a person is called a case. For a panel it is Youden's, from training."""
        return self._fitted.cutoff

    @property
    def firth(self) -> bool:
        """Whether the coefficients are Firth's, which only those of a model from version 0.1 can be."""
        return isinstance(self._fitted, WaldModel) and self._fitted.firth

    @property
    def equation(self) -> str:
        return self._fitted.equation()

    @property
    def coefficients(self) -> pd.DataFrame:
        """Each term's coefficient and, in a logistic model, its odds ratio for one unit."""
        return self._fitted.table()

    def __repr__(self) -> str:
        labels = self._contents.labels
        return f"Model of {labels.contrast()}\n{self.equation}"

    def save(self, path: str | os.PathLike[str]) -> None:
        write_file(Path(path), model_file.to_text(self._contents))

    def _expected(self, subject: str | None, missing: Any, *others: str) -> Expected:
        is_category = {name: name in schema.levels for schema in self._schemas for name in schema.names}
        return Expected(
            (*others, *is_category),
            subject,
            self._contents.missing.also(missing),
            is_category,
            # Neither a person's name nor an unnamed column of row numbers belongs among predictions.
            lambda name: name not in is_category and "name" not in name.lower() and named_like_person(name),
        )

    def _as_in_training(self, frame: pd.DataFrame, missing: Any) -> pd.DataFrame:
        frame, _ = without_gaps(frame, self._contents.missing.also(missing))
        levels = self._schemas[0].levels | self._schemas[1].levels
        changed = {}
        for name in {*frame.columns[columns_of_kind(frame, "Om")], *levels}:
            notation = self._contents.notations.get(name, Notation())
            if name in levels:
                changed[name] = notation.labels(frame[name], levels[name])
            else:
                changed[name] = as_numbers(frame[name], notation.unit)
        return with_columns(frame, changed)

    def _read(self, frame: pd.DataFrame, missing: Any) -> tuple[list[Floats], list[str]]:
        """The features and the nuisances, and for each row why it cannot be scored, if it cannot."""
        needed = self.panel + self.adjust
        pairs = {name: pair for name, pair in paired_sides(frame.columns.tolist()).items() if name in needed}
        if absent := [name for name in needed if name not in frame and name not in pairs]:
            hint = suggestion(absent[0], frame.columns.difference(needed))
            raise ValueError(f"The model needs {listing(absent, 20)}, which the table lacks.{hint}")
        required = {*self.adjust, *self._contents.covariates}
        measured = [name for name in self.panel if name not in required]
        read = list(dict.fromkeys(side for name in needed for side in pairs.get(name, [name])))
        cleaned = with_means(self._as_in_training(frame[read], missing), pairs)
        matrices: list[Floats] = []
        reasons: list[list[str]] = [[] for _ in range(len(frame))]
        for schema in self._schemas:
            values, unread = schema.parse(cleaned)
            for name, column in zip(schema.names, values.T, strict=True):
                bad = unread.get(name, np.zeros(len(frame), bool))
                for row in np.flatnonzero(bad):
                    hint = (
                        f" (it was {known} in training)" if (known := self._contents.ranges.get(name)) else ""
                    )
                    reasons[row].append(schema.complaint(name, cleaned[name].iloc[row]) + hint)
                if known := self._contents.ranges.get(name):
                    for row in np.flatnonzero(known.refuses(column)):
                        reasons[row].append(
                            f"{name!r} is {column[row]:g} but was {known} in training: check its units or "
                            "codes"
                        )
                for row in np.flatnonzero(np.isnan(column) & ~bad) if name in required else []:
                    reasons[row].append(f"{name!r} is missing, and a nuisance is never imputed")
            matrices.append(values)
        gaps = np.isnan(matrices[0][:, : len(measured)])
        # With most values filled in, the output would describe a typical person and not this one.
        for row in np.flatnonzero(gaps.mean(axis=1) > 0.5):
            absent = np.array(measured, object)[gaps[row]].tolist()
            reasons[row] = reasons[row] or [
                f"there is no value for {listing(absent)}, which is most of the panel"
            ]
        return matrices, ["; ".join(found) for found in reasons]

    def _cautions(self, features: Floats, nuisances: Floats) -> NDArray[np.object_]:
        """For each row, why its output deserves less trust than the study's figures suggest."""
        for_everyone = [NO_SIGNAL] if self._contents.has_signal is False else []
        cautions = [list(for_everyone) for _ in range(len(features))]
        for name, column in zip(self.panel + self.adjust, np.c_[features, nuisances].T, strict=True):
            if known := self._contents.ranges.get(name):
                for row in np.flatnonzero(known.is_beyond(column)):
                    cautions[row].append(f"{name!r} is {column[row]:g}, beyond the {known} of training")
                if known.has_moved_severalfold(column):
                    ratio = known.median_ratio(column)
                    for found in cautions:
                        found.append(
                            f"the median of {name!r} is {ratio:.2g} times that of training: check its units"
                        )
        return np.array(["; ".join(found) for found in cautions], object)

    def predict(
        self,
        data: Any,
        *,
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
            `panel_score`, the panel's part of the log odds, corrected for the nuisances.
        """
        labels = self._contents.labels
        expected = self._expected(self._contents.subject, missing)
        table = Reader(sheet, encoding, decimal).read(data, expected)
        if unmatched := [f"{count} {why}" for why, count in table.unmatched.items() if count]:
            warnings.warn(f"Some rows get no prediction: {'; '.join(unmatched)}.", stacklevel=2)
        frame = table.frame
        (features, nuisances), reasons = self._read(frame, missing)
        refused = np.array(reasons, object) != ""
        output = np.where(refused, np.nan, self._fitted.output(features, nuisances))
        imputed = np.full(len(frame), "", object)
        for row in np.flatnonzero(np.isnan(features).any(axis=1) & ~refused):
            imputed[row] = "; ".join(np.array(self.panel)[np.isnan(features[row])])
        called = np.select([refused, output > self.cutoff], ["", labels.case_name], labels.control_name)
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
            "caution": np.where(refused, "", self._cautions(features, nuisances)),
        }
        if isinstance(self._fitted, LogisticModel):
            columns["panel_score"] = np.where(refused, np.nan, self._fitted.panel_score(features, nuisances))
        return pd.DataFrame(columns, data.index if isinstance(data, pd.DataFrame) else None)

    def validate(
        self,
        data: Any,
        *,
        outcome: str | None = None,
        case: Any = None,
        control: Any = None,
        subject: str | None = None,
        missing: Any = None,
        sheet: str | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
    ) -> ValidationResult:
        """The model's AUC and calibration in a labelled cohort that took no part in its training.

        The outcome column, the labels and the subject column default to those of the study.
        """
        labels = self._contents.labels
        subjects = as_list(subject or self._contents.subject)
        expected = self._expected(subject or self._contents.subject, missing, outcome or labels.outcome)
        table = Reader(sheet, encoding, decimal).read(data, expected)
        frame = table.frame
        column = frame[find_columns(frame.columns, outcome or labels.outcome, "outcome")[0]]
        labels = replace(labels, outcome=str(column.name))
        if case is not None or control is not None:
            labels = Labels.of(
                column,
                labels.case if case is None else case,
                labels.control if control is None else control,
                None,
            )
        observed = labels.read(frame)
        (features, nuisances), reasons = self._read(frame, missing)
        labelled = observed.modelled
        used = labelled & (np.array(reasons, object) == "")
        refused = np.flatnonzero(labelled & ~used)
        observed = observed.take(used)
        counts = {"cases": observed.has_event.sum(), "controls": (~observed.has_event).sum()}
        if min(counts.values()) < 2:
            refusal = f" One row is refused because {reasons[refused[0]]}." if len(refused) else ""
            raise ValueError(
                f"Validation needs both groups, but {column.name!r} gives {counts['cases']} usable rows of "
                f"{labels.case_name} and {counts['controls']} of {labels.control_name}.{refusal}"
            )
        named = find_columns(frame.columns, subject_names(subject), "subject") or [
            name for name in subjects if name in frame
        ]
        rows = Rows(len(frame), table.unmatched)
        persons = pd.factorize(key_text(frame[named[0]]))[0] if named else np.arange(len(frame))
        rows.drop_other_labels(column, ~labelled, persons, SMALLEST_GROUP)
        if len(refused):
            # The reasons quote cells, which may hold ids, so the account names only the columns.
            text = " ".join(reasons[row] for row in refused)
            blamed = listing(name for name in self.panel + self.adjust if repr(name) in text)
            rows.drop(~used, f"no usable value for {blamed} (predict gives each reason)")
        if empty := [
            name for name, own in zip(self.panel, features[used].T, strict=True) if np.isnan(own).all()
        ]:
            raise ValueError(
                f"No row has a value for {listing(empty)}, so this would not validate the model."
            )
        if not named and subject is None:
            spare = frame[used].drop(columns=[str(column.name), *self.panel, *self.adjust], errors="ignore")
            readings = read_columns(spare, observed.has_event, (), ())
            stop_for_repeating_id(spare, observed.has_event, readings, {}, "drop it from the table")
        people = People.of(observed, subject_ids(frame[named[0]][used]) if named else None)
        cohort = Cohort(
            Variables(self._schemas[0], features[used]), Variables(self._schemas[1], nuisances[used]), people
        )
        ids = {name: frame[name][used] for name in named or filter(expected.looks_like_id, frame.columns)}
        doubts = table.doubts + check_people(cohort, ids, named[0] if named else subject)
        ranges = self._contents.ranges
        result = ValidationResult._of(
            self._fitted, ranges, cohort, labels, account(people, rows.left_out), validation_report.parts
        )
        result.doubts = doubts
        return result


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model.json. It is plain data, so loading one runs no code."""
    return Model(model_file.read(path))
