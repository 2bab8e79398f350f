"""Reads new people's values as the study read its own, and says which of them a model cannot score."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evopanel._data.ratios import parts_of, ratio_of
from evopanel._data.variables import Schema
from evopanel._intake.columns.cells import as_numbers, without_gaps
from evopanel._intake.columns.levels import Notation
from evopanel._intake.columns.names import named_like_person
from evopanel._io.contents import Expected
from evopanel._io.freesurfer import paired_sides, with_means
from evopanel._io.missing import MissingCodes
from evopanel._preprocessing.encoding import SiteEncoding
from evopanel._results.wording import spread_fault
from evopanel._saved_model import format as model_file
from evopanel._utils.arguments import Flags, Floats, listing, suggestion
from evopanel._utils.frames import columns_of_kind, with_columns

NO_SIGNAL = "the study that made this model found no signal"
NEW_SITE = "the model has seen nobody from this site, where tests and patients may differ"
NO_SITE = "no site is given, and risks may be off at one from which the model has seen nobody"
UNADAPTED = "was not adapted to this site, since too few local people had a value for it"


class NewRows:
    def __init__(self, contents: model_file.Contents) -> None:
        self._contents = contents
        preparation = contents.fitted.preparation
        self.schemas = preparation.features.schema, preparation.nuisances.schema
        self.panel, self.adjust = (list(schema.names) for schema in self.schemas)
        self.corrects_site = isinstance(preparation.nuisances, SiteEncoding)
        self.required = [*self.adjust[: -1 if self.corrects_site else None], *contents.covariates]
        """The columns that are never imputed."""
        self._parts = Schema(tuple(parts_of(contents.ratios)), {})
        measured = [name for name in self.panel if name not in contents.ratios]
        self.inputs = list(dict.fromkeys([*measured, *self._parts.names, *self.required]))
        """The columns that a table must have."""

    def expected(self, subject: str | None, missing: Any, *others: str) -> Expected:
        is_category = {name: name in schema.levels for schema in self.schemas for name in schema.names}
        is_category = {name: is_category.get(name, False) for name in self.inputs}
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
        display = self._contents.labels.display
        coded = {name: display.as_codes(frame[name]) for name in frame.columns if name in display.levels}
        frame = with_columns(frame, coded)
        levels = self.schemas[0].levels | self.schemas[1].levels
        changed = {}
        for name in {*frame.columns[columns_of_kind(frame, "Om")], *frame.columns.intersection(list(levels))}:
            notation = self._contents.notations.get(name, Notation())
            if name in levels:
                changed[name] = notation.labels(frame[name], levels[name])
            else:
                changed[name] = as_numbers(frame[name], notation.unit)
        return with_columns(frame, changed)

    def _cleaned(self, frame: pd.DataFrame, missing: Any) -> pd.DataFrame:
        """The inputs, and the site if it corrects the features."""
        needed = self.inputs
        pairs = {name: pair for name, pair in paired_sides(frame.columns.tolist()).items() if name in needed}
        if absent := [name for name in needed if name not in frame and name not in pairs]:
            hint = suggestion(absent[0], frame.columns.difference(needed))
            raise ValueError(f"The model needs {listing(absent, 20)}, which the table lacks.{hint}")
        read = list(dict.fromkeys(side for name in needed for side in pairs.get(name, [name])))
        site = self.adjust[-1:] if self.corrects_site else []
        return with_means(self._as_in_training(frame.reindex(columns=read + site), missing), pairs)

    def _checked(self, schema: Schema, frame: pd.DataFrame, reasons: list[list[str]]) -> Floats:
        """The values. What is wrong with each row's is added to its `reasons`."""
        values, unread = schema.parse(frame)
        for name, column in zip(schema.names, values.T, strict=True):
            if self.corrects_site and name == self.adjust[-1]:
                continue
            bad, known = unread.get(name, np.zeros(len(frame), bool)), self._contents.ranges.get(name)
            for row in np.flatnonzero(bad):
                hint = f" (it was {known} in training)" if known else ""
                reasons[row].append(schema.complaint(name, frame[name].iloc[row]) + hint)
            if known:
                # In a ratio a zero is a gap.
                used = np.where(column == 0, np.nan, column) if schema is self._parts else column
                for row in np.flatnonzero(known.refuses(used)):
                    reasons[row].append(
                        f"{name!r} is {column[row]:g} but was {known} in training: check its units or codes"
                    )
            for row in np.flatnonzero(np.isnan(column) & ~bad) if name in self.required else []:
                reasons[row].append(f"{name!r} is missing, and a nuisance is never imputed")
        return values

    def read(self, frame: pd.DataFrame, missing: Any) -> tuple[list[Floats], list[str]]:
        """The features and the nuisances, and for each row why it cannot be scored, if it cannot."""
        # The model's own codes go unchecked, since a format 1 file may hold one in that form.
        MissingCodes.of(missing).check_form(frame.columns)
        cleaned = self._cleaned(frame, missing)
        reasons: list[list[str]] = [[] for _ in range(len(frame))]
        parts = dict(zip(self._parts.names, self._checked(self._parts, cleaned, reasons).T, strict=True))
        for name, (top, bottom) in self._contents.ratios.items():
            cleaned[name] = ratio_of(parts[top], parts[bottom])
        matrices = [self._checked(schema, cleaned, reasons) for schema in self.schemas]
        measured = [name for name in self.panel if name not in self.required]
        gaps = np.isnan(matrices[0][:, : len(measured)])
        # With most values filled in, the output would describe a typical person and not this one.
        for row in np.flatnonzero(gaps.mean(axis=1) > 0.5):
            absent = np.array(measured, object)[gaps[row]].tolist()
            reasons[row] = reasons[row] or [
                f"there is no value for {listing(absent)}, which is most of the panel"
            ]
        return matrices, ["; ".join(dict.fromkeys(found)) for found in reasons]

    def at_new_sites(self, frame: pd.DataFrame) -> Flags:
        """Without its column, the site matters only if it should have corrected the features."""
        sites = self._contents.sites
        if sites and sites.column in frame:
            return sites.are_new(frame[sites.column])
        return np.full(len(frame), self.corrects_site)

    def cautions_for_everyone(self, columns: Collection[str]) -> list[str]:
        """Given the `columns` that are known of them."""
        found = [NO_SIGNAL] if self._contents.has_signal is False else []
        origin, sites = self._contents.origin, self._contents.sites
        if origin and origin.wrong_slope is not None:
            found.append(f"in the study that made this model, risks were {spread_fault(origin.wrong_slope)}")
        if deaths := self._contents.labels.caution_on_deaths:
            found.append(deaths)
        # Where the site corrects the features, an unknown one counts as new.
        if sites and sites.column not in columns and not self.corrects_site:
            found.append(NO_SITE)
        return found

    def cautions(self, frame: pd.DataFrame, features: Floats, nuisances: Floats) -> NDArray[np.object_]:
        """For each row, why its output deserves less trust than the study's figures suggest."""
        for_everyone = self.cautions_for_everyone(frame.columns)
        cautions = [
            [*for_everyone, NEW_SITE] if is_new else list(for_everyone) for is_new in self.at_new_sites(frame)
        ]
        for name, column in zip(self.panel + self.adjust, np.c_[features, nuisances].T, strict=True):
            if name in self._contents.unadapted:
                # A gap is filled from the other values, which were adapted.
                for row in np.flatnonzero(np.isfinite(column)):
                    cautions[row].append(f"{name!r} {UNADAPTED}")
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
