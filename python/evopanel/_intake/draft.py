"""The steps from a study's table to its cohort, in their order."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from evopanel._data.cohort import Cohort, check_reference
from evopanel._data.display import Display
from evopanel._data.feature_groups import match_columns
from evopanel._data.labels import Labels
from evopanel._data.people import People, subject_ids
from evopanel._data.ratios import parts_of, ratio_of, read_ratios
from evopanel._data.variables import Schema, Variables, level_numbers, levels_of
from evopanel._intake.accounting import Rows
from evopanel._intake.checks import refusals
from evopanel._intake.checks.screening import Screen
from evopanel._intake.columns.cells import without_gaps
from evopanel._intake.columns.kinds import Kind, Reading, as_read, read_columns
from evopanel._intake.columns.levels import Notation, rare_levels
from evopanel._intake.columns.roles import Role, named_roles, set_aside, unusable
from evopanel._intake.intake import Intake
from evopanel._intake.request import Request, subject_names
from evopanel._io.freesurfer import paired_sides, with_means
from evopanel._io.missing import MissingCodes
from evopanel._io.reader import Table
from evopanel._utils.arguments import Integers, as_list, listing, whole_number
from evopanel._utils.frames import columns_of_kind, find_columns, key_text, with_columns
from evopanel._utils.privacy import RARE
from evopanel._utils.words import counted

# Pooling more of a nuisance than this would leave much of it uncorrected.
_MOST_POOLED = 0.2


def take_in(table: Table, request: Request) -> Intake:
    return _Draft(table, request).finished()


class _Draft:
    """A table on its way to a cohort. `frame` keeps every row, and `rows` says which are still in use."""

    def __init__(self, table: Table, request: Request) -> None:
        self.table, self.request = table, request
        self.smallest_group = whole_number("smallest_group", request.smallest_group, 1, 1000)
        self.missing = MissingCodes.of(request.missing)
        self.screen = Screen(self.missing, table.labelled_codes, request.checks_codes)
        self.rows = Rows(len(table.frame), table.unmatched)
        self.doubts = list(table.doubts)
        self.notes: dict[str, list[str]] = defaultdict(list)

        columns = table.frame.columns
        [self.outcome] = find_columns(columns, request.outcome, "outcome")
        self.subject = next(iter(find_columns(columns, subject_names(request.subject), "subject")), None)
        find_columns(columns, self.missing.by_column, "missing")
        self.missing.check_form(columns)
        # An id that happens to equal a code for "missing" is still an id.
        self.frame, codes = without_gaps(table.frame, self.missing, spared=as_list(self.subject))
        for name, count in codes.items():
            self.notes[name].append(f"{counted(count, 'code')} read as missing")
        self.time = next(iter(find_columns(columns, request.time, "time")), None)
        self.site = next(iter(find_columns(columns, request.site, "site")), None)
        self.labels = Labels.of(
            self.frame[self.outcome],
            request.case,
            request.control,
            request.reference,
            self.time,
            request.competing,
        )
        self.observed = self.labels.read(self.frame)
        self.is_reference = self.labels.reference_rows(self.frame)

    def finished(self) -> Intake:
        self._drop_other_labels()
        self._read_columns()
        self._add_ratios()
        display = Display.of(self.request.display, self.frame, self.table.column_labels)
        self.labels = replace(self.labels, display=display)
        self._give_roles()
        self._screen_descriptions()
        self._drop_uncorrectable()
        self._check_layout()
        measured = self._named(Role.CANDIDATE, Role.ALWAYS)
        if not measured:
            raise ValueError("No column is left to be a candidate.")
        if self.frame[measured[:8]].isna().all(axis=1).any():
            self.rows.drop(self.frame[measured].isna().all(axis=1), "no measurement at all")
        people = self._people()
        if self.time:
            refusals.stop_for_age_as_time(self.rows.of(self.frame), self.time)
        # A site without reference rows is corrected as a new one would be.
        corrected_for = [name for name in self.adjust if name != self.site]
        check_reference(self._variables(corrected_for), people.reference)
        self._pool_rare_levels(people)
        cohort = self._cohort(self._tamed(measured), people)
        kept = self.rows.of(self.frame)
        ids = {name: kept[name] for name, reading in self.readings.items() if reading.kind == Kind.ID}
        ids = {self.subject: kept[self.subject]} if self.subject else ids
        self.doubts += refusals.check_people(cohort, ids, self.request.subject)
        refusals.stop_for_giveaways(cohort, self.vouched_for)
        questions = (reading.doubt for name, reading in self.readings.items() if name not in self.set_aside)
        self.doubts += list(filter(None, questions))[:5]
        return Intake(
            cohort=cohort,
            labels=self.labels,
            table=_sharing_values(kept, cohort.features),
            left_out=self.rows.left_out,
            columns=self._column_table(kept),
            readings=self.readings,
            tamed=self.tamed,
            zeros=self.screen.zeros,
            subject=self.subject,
            site=self.site,
            site_names=self.site_names,
            ratios=self.ratios,
            describe=self.describe,
            missing=self.missing,
            smallest_group=self.smallest_group,
            others=self.frame[~self.observed.modelled],
            sources=self.table.sources,
            noticed=self.doubts + self.screen.doubts(),
        )

    def _named(self, *roles: Role) -> list[str]:
        return [name for name, role in self.roles.items() if role in roles]

    def _amounts(self, names: Iterable[str]) -> Schema:
        return Schema(tuple(name for name in names if self.readings[name].kind.is_amount), {})

    def _variables(self, names: list[str]) -> Variables:
        categorical = {name for name in names if self.readings[name].kind.has_levels}
        return Variables.of(self.rows.of(self.frame[names]), categorical)

    def _drop_other_labels(self) -> None:
        is_wanted = self.observed.modelled | (self.is_reference & bool(as_list(self.request.adjust)))
        people = np.arange(len(self.frame))
        if self.subject and not is_wanted.all():
            people = pd.factorize(key_text(self.frame[self.subject]))[0]
        self.rows.drop_other_labels(self.frame[self.outcome], ~is_wanted, people, self.smallest_group)

    def _read_columns(self) -> None:
        """Each column's kind, from the rows in use, so that a footnote or another group cannot change it."""
        request = self.request
        pairs = paired_sides(self.frame.columns.tolist()) if request.average_sides else {}
        if request.average_sides and not pairs:
            raise ValueError(
                "average_sides found no pair of columns such as lh_x and rh_x, or Left-x and Right-x."
            )
        columns = self.frame.columns.append(pd.Index(list(pairs), dtype=self.frame.columns.dtype))
        self.ratios = read_ratios(request.ratios, columns)
        columns = columns.append(pd.Index(list(self.ratios), dtype=columns.dtype))
        given = {Role.OUTCOME: self.outcome, Role.SUBJECT: self.subject, Role.ADJUST: request.adjust}
        given |= {Role.TIME: self.time, Role.ALWAYS: request.always, Role.FOLLOW_UP: request.follow_up}
        if self.site not in match_columns(columns, request.adjust, Role.ADJUST):
            given[Role.SITE] = self.site
        self.named = named_roles(columns, given | {Role.DESCRIBE: request.describe})
        self.adjust = [name for name, role in self.named.items() if role == Role.ADJUST]
        self.adjust.sort(key=lambda name: name == self.site)
        self.describe = match_columns(columns, request.describe, "describe")
        self.categorical = match_columns(columns, request.categorical, "categorical") + as_list(self.site)
        self.vouched_for = {*self.named, *map(str, as_list(request.features)), *parts_of(self.ratios)}
        self.sides = [side for pair in pairs.values() for side in pair]

        settled = {self.outcome: Reading(Kind.CATEGORY)}
        if self.subject:
            settled[self.subject] = Reading(Kind.ID)
        wanted = self.rows.of(self.frame).drop(columns=list(settled))
        has_event = self.observed.has_event[self.rows.kept]
        readings = read_columns(wanted, has_event, self.categorical, {*self.vouched_for, *self.sides})
        self.frame, notes = as_read(self.frame, readings)
        self.readings = readings | settled | dict.fromkeys(pairs, Reading(Kind.NUMBER))
        for name, own in notes.items():
            self.notes[name] += own
        # Half of a code would no longer look like one.
        sides = self._amounts(self.sides)
        self.screen.look_at(sides, sides.parse(self.frame)[0])
        self.frame = with_means(self.frame, pairs)

    def _add_ratios(self) -> None:
        if not self.ratios:
            return
        for part in parts_of(self.ratios):
            if (role := self.named.get(part)) in (Role.OUTCOME, Role.TIME, Role.FOLLOW_UP):
                raise ValueError(f"ratios: {part!r} is given as {role}, so it cannot be part of a predictor.")
            if not self.readings[part].kind.is_amount:
                raise ValueError(self.readings[part].fault or f"ratios: {part!r} does not hold amounts.")
        schema = Schema(tuple(parts_of(self.ratios)), {})
        schema.encode(self.rows.of(self.frame))
        values = schema.parse(self.frame)[0]
        # Divided by anything, a code would no longer look like one.
        self.screen.look_at(schema, values)
        parts = dict(zip(schema.names, values.T, strict=True))
        if negative := [name for name, column in parts.items() if (column[self.rows.kept] < 0).any()]:
            self.doubts.append(
                f"A ratio is made from {listing(negative)}, which has negative values. If those are logs or "
                "z-scores, the ratio means nothing."
            )
        ratios = {name: ratio_of(parts[top], parts[bottom]) for name, (top, bottom) in self.ratios.items()}
        self.frame = pd.concat([self.frame, pd.DataFrame(ratios, self.frame.index)], axis=1)
        self.readings |= dict.fromkeys(ratios, Reading(Kind.NUMBER))
        for name, (top, bottom) in self.ratios.items():
            self.notes[name].append(f"{top} / {bottom}")

    def _give_roles(self) -> None:
        self.set_aside = set_aside(self.frame.columns, self.named, self.request, self.sides)
        in_use = {name: reading for name, reading in self.readings.items() if name not in self.set_aside}
        self.reasons = self.set_aside | unusable(
            self.rows.of(self.frame), in_use, self.named, self.vouched_for
        )
        self.roles = {
            name: self.named.get(name, Role.LEFT_OUT if name in self.reasons else Role.CANDIDATE)
            for name in self.frame.columns.tolist()
        }

    def _screen_descriptions(self) -> None:
        """In all rows, since a transfer group is described and followed up too."""
        later = self._amounts(self._named(Role.FOLLOW_UP, Role.TIME))
        self.screen.stop_for_codes(later.names, later.parse(self.frame)[0])
        schema = self._amounts(self._named(Role.DESCRIBE))
        # Stray text should stop the study now, and not after an analysis.
        schema.encode(self.rows.of(self.frame[list(schema.names)]))
        found = self.screen.wild(schema, schema.parse(self.frame)[0], self.frame.index, "read as missing")
        blanked = {name: self.frame[name].mask(wild.rows) for name, wild in found.items()}
        self.frame = with_columns(self.frame, blanked)

    def _drop_uncorrectable(self) -> None:
        """Leaves out rows with a nuisance that is missing or wild, and then levels with no reference row."""
        rows = self.rows
        schema = self._amounts(self.adjust)
        had_reference = rows.kept & self.is_reference
        values = schema.parse(self.frame)[0]
        values[~rows.kept] = np.nan
        for name, wild in self.screen.wild(schema, values, self.frame.index, "the row is left out").items():
            rows.drop(wild.rows, f"a wild value of {name}")
        for name in self.adjust + as_list(self.site):
            rows.drop(self.frame[name].isna(), f"no value for {name}")
        for name in self.adjust:
            if name == self.site or not self.readings[name].kind.has_levels:
                continue
            levels = levels_of(self.frame[name])
            codes = level_numbers(self.frame[name], levels)[0]
            for code in np.setdiff1d(
                codes[had_reference & (codes >= 0)], codes[rows.kept & self.is_reference]
            ):
                level = levels[int(code)] if (codes == code).sum() >= self.smallest_group else RARE
                rows.drop(codes == code, f"no complete reference row has {name} = {level}")

    def _check_layout(self) -> None:
        frame = self.rows.of(self.frame)
        candidates = {name: self.readings[name] for name in self._named(Role.CANDIDATE)}
        # The names of many tests pass for free text.
        texts = {name: self.readings[name] for name in self.reasons if self.readings[name].kind == Kind.TEXT}
        settled = {*self.named, *self.categorical}
        if self.subject and not frame[self.subject].is_unique:
            refusals.stop_for_long_layout(frame, frame[self.subject], candidates | texts)
        elif self.subject or self.request.subject is None:
            # A subject that never repeats may be the id of a sample, and another column that of its donor.
            settled |= set(self.set_aside if self.subject else ())
            readings = {name: reading for name, reading in self.readings.items() if name not in settled}
            has_event = self.observed.has_event[self.rows.kept]
            refusals.stop_for_repeating_id(
                frame, has_event, readings, candidates | texts, "name it in describe"
            )

    def _sites(self) -> Integers | None:
        self.site_names: tuple[str, ...] = ()
        if not self.site:
            return None
        sites = self._variables([self.site])
        self.site_names = sites.schema.levels[self.site]
        if len(self.site_names) < 2:
            raise ValueError(f"site: everyone has the same {self.site!r}. Leave site out.")
        return sites.values[:, 0].astype(int)

    def _people(self) -> People:
        kept = self.rows.kept
        ids = subject_ids(self.frame[self.subject][kept]) if self.subject else None
        people = People.of(self.observed.take(kept), ids, self.is_reference[kept], self._sites())
        refusals.stop_for_visits(people, self.labels)
        refusals.stop_for_size(people, self.labels, self.rows.left_out)
        return people

    def _pool_rare_levels(self, people: People) -> None:
        pooled = {}
        for name in self._named(Role.CANDIDATE, Role.ALWAYS, Role.ADJUST, Role.DESCRIBE):
            reading = self.readings[name]
            if not reading.kind.has_levels:
                continue
            if digests := rare_levels(self.frame[name][self.rows.kept], people.subjects, self.smallest_group):
                pooled[name] = Notation(pooled=digests).pool(self.frame[name])
                self.readings[name] = replace(reading, notation=replace(reading.notation, pooled=digests))
                self.notes[name].append(f"levels of under {self.smallest_group} people are pooled as {RARE}")
                if name in self.adjust and (pooled[name][self.rows.kept] == RARE).mean() > _MOST_POOLED:
                    raise ValueError(
                        f"Many levels of {name!r} have under {self.smallest_group} people. Outputs would "
                        "point to those people, and pooling the levels would undo the correction. Merge "
                        "them into larger ones, or lower smallest_group."
                    )
        self.frame = with_columns(self.frame, pooled)

    def _tamed(self, names: list[str]) -> Variables:
        """The features, with each wild value pulled in to the nearest other. It keeps its rank that way."""
        features = self._variables(names)
        index = self.frame.index[self.rows.kept]
        changed = {}
        for name, wild in self.screen.wild(features.schema, features.values, index, "pulled in").items():
            column = features.values[:, wild.position]
            np.clip(column, wild.low, wild.high, out=column)
            whole = Schema((name,), {}).parse(self.frame)[0][:, 0]
            whole[self.rows.kept] = column
            changed[name] = pd.Series(whole)
            self.notes[name].append(f"{counted(int(wild.rows.sum()), 'wild value')} pulled in")
        self.frame = with_columns(self.frame, changed)
        self.tamed = set(changed)
        return features

    def _cohort(self, features: Variables, people: People) -> Cohort:
        """Of the features that vary. The others are left out, each for its own cause."""
        classified = features.values if people.modelled.all() else features.values[people.modelled]
        lowest = np.fmin.reduce(classified)
        varies = np.fmax.reduce(classified) > lowest
        elsewhere = []
        for at in np.flatnonzero(~varies):
            name = features.names[at]
            if self.roles[name] == Role.ALWAYS:
                raise ValueError(f"always: {name!r} does not vary.")
            self.roles[name] = Role.LEFT_OUT
            self.reasons[name] = "constant"
            if np.isnan(classified[:, at]).any():
                self.reasons[name] = "constant but for its gaps"
            if np.isnan(lowest[at]):
                self.reasons[name] = "empty"
                if self.frame[name].nunique() > 1:
                    self.reasons[name] = "has values only in rows that are left out"
                    elsewhere.append(name)
        cause = (
            f"The values of {listing(elsewhere, 5)} are all in rows that are left out. If a person's values "
            "are spread over several rows, as with REDCap's repeating forms, merge them into one."
        )
        always = [name for name, role in self.named.items() if role == Role.ALWAYS]
        if varies.sum() == len(always) < len(varies):
            raise ValueError(f"No column that varies is left to be a candidate. {cause if elsewhere else ''}")
        if elsewhere:
            self.doubts.append(cause)
        features = features.select(np.flatnonzero(varies))
        fixed = tuple(sorted(map(features.names.index, always)))
        return Cohort(features, self._variables(self.adjust), people, fixed, self.site in self.adjust)

    def _column_table(self, kept: pd.DataFrame) -> pd.DataFrame:
        names = kept.columns.tolist()
        columns = {
            "role": [self.roles[name].value for name in names],
            "note": [self.reasons.get(name) or "; ".join(self.notes.get(name, ())) for name in names],
            "missing": np.asarray(kept.isna().sum()),
            "kind": [self.readings[name].kind.value for name in names],
        }
        return pd.DataFrame(columns, kept.columns).rename_axis("column")


def _sharing_values(frame: pd.DataFrame, features: Variables) -> pd.DataFrame:
    """The same table, whose fractional features are views of the cohort's matrix and take no memory."""
    shared = pd.DataFrame(features.values, frame.index, pd.Index(features.names), copy=False)
    same = frame.columns[columns_of_kind(frame, "f")].difference(list(features.schema.levels))
    edges = np.flatnonzero(np.diff(np.r_[False, shared.columns.isin(same), False])).reshape(-1, 2)
    if len(edges) > 20:
        return frame
    stretches = [shared.iloc[:, start:stop] for start, stop in edges]
    return pd.concat([frame.drop(columns=same.intersection(shared.columns)).copy(), *stretches], axis=1)
