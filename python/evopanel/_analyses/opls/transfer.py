"""A group that took no part in training, and whether its people had progressed at each follow-up."""

from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
import pandas as pd

from evopanel._data.diagnosis import Diagnosis
from evopanel._data.labels import Labels
from evopanel._data.people import People, subject_ids
from evopanel._data.variables import Schema, Variables, level_key, level_numbers, levels_of
from evopanel._intake.columns.roles import Role
from evopanel._intake.intake import Intake
from evopanel._stats.intervals import UNKNOWN
from evopanel._utils.arguments import Floats, as_list, listing, number
from evopanel._validation.binary.overlap_weights import Matching
from evopanel._validation.binary.risk import rates
from evopanel._validation.concordance import Concordance


@dataclass(frozen=True)
class FollowUp:
    """The arguments of `Study.opls` that concern the transfer."""

    transfer: Any
    progressed: Any
    stable: Any
    conversion: str | None
    last_seen: str | None
    times: Any
    lost_as_stable: bool

    def rows(self, intake: Intake) -> tuple[pd.DataFrame, dict[str, int]]:
        """Each person's first row in the group, and a count of the others."""
        labels, others = intake.labels, intake.others
        if self.transfer is None:
            if self.conversion or self.progressed is not None:
                raise ValueError("Follow-up is scored in the transfer group, so give its labels as transfer.")
            return others[:0], {}
        trained = {level_key(label) for label in (*labels.case, *labels.control, *labels.reference)}
        if used := [label for label in as_list(self.transfer) if level_key(label) in trained]:
            raise ValueError(f"transfer: {listing(used)} takes part in training.")
        frame = others[
            np.isfinite(
                level_numbers(
                    others[labels.outcome], Labels.known(others[labels.outcome], self.transfer, "transfer")
                )[0]
            )
        ]
        if intake.subject is None:
            return frame, {}
        ids = subject_ids(frame[intake.subject])
        seen = ids.isin(subject_ids(intake.table[intake.subject])).to_numpy(bool)
        later = ids.duplicated().to_numpy(bool) & ~seen
        return frame[~seen & ~later], {
            "left out: the person is in training": int(seen.sum()),
            "left out: a later visit": int(later.sum()),
        }

    def statuses(self, intake: Intake, frame: pd.DataFrame) -> dict[str, Floats]:
        """By time: 1 for progressed, 0 for stable, and NaN for unknown."""
        declared = intake.named(Role.FOLLOW_UP)
        if undeclared := [
            name for name in (self.conversion, self.last_seen) if name and name not in declared
        ]:
            raise ValueError(
                f"Name {listing(undeclared)} in the study's follow_up, so that it is never a feature."
            )
        if not self.conversion and (self.last_seen or as_list(self.times)):
            raise ValueError("times and last_seen need conversion, the column with the time of conversion.")
        if frame.empty:
            return {}
        found = (
            self._from_times(frame) if self.conversion else self._from_labels(frame[declared], intake.labels)
        )
        return {
            time: np.nan_to_num(status) if self.lost_as_stable else status for time, status in found.items()
        }

    def _from_times(self, frame: pd.DataFrame) -> dict[str, Floats]:
        if not self.last_seen or not as_list(self.times):
            raise ValueError(
                "With conversion, give last_seen, and the times at which to score, such as [12, 24]."
            )
        converted, seen = Schema((str(self.conversion), self.last_seen), {}).encode(frame).T
        if (converted <= 0).any():
            raise ValueError(
                f"{self.conversion!r} holds {np.nanmin(converted):g}, which is no time after baseline. "
                "Leave the cell empty for a person who did not convert, or name the code in missing."
            )
        times = sorted(number("times", time, 0) for time in as_list(self.times))
        return {
            f"{time:g}": np.select([converted <= time, np.fmax(converted, seen) >= time], [1.0, 0.0], np.nan)
            for time in times
        }

    def _from_labels(self, columns: pd.DataFrame, labels: Labels) -> dict[str, Floats]:
        if columns.empty:
            return {}
        everything = pd.Series(columns.to_numpy(object).ravel(), name="follow_up")
        held = {level_key(level) for level in levels_of(everything)}
        if self.progressed is not None:
            wanted = Labels.known(everything, self.progressed, "progressed")
        elif held <= {"0", "1", "true", "false"}:
            wanted = ("1", "True")
        elif held & {level_key(label) for label in labels.case}:
            wanted = labels.case
        else:
            raise ValueError(
                f"The follow_up columns hold {listing(levels_of(everything))}. Give the label that means "
                "progression as progressed or, if they are times, give conversion, last_seen and times."
            )
        stable = self._stable_labels(everything, wanted, labels)
        statuses = {}
        earlier = np.zeros(len(columns), bool)
        for name, column in columns.items():
            progressed, is_stable = (np.isfinite(level_numbers(column, own)[0]) for own in (wanted, stable))
            # People often leave a study when they convert, and a later gap does not undo that.
            earlier = progressed | (earlier & ~is_stable)
            statuses[str(name)] = np.select([earlier, is_stable], [1.0, 0.0], np.nan)
        return statuses

    def _stable_labels(
        self, everything: pd.Series, progressed: tuple[str, ...], labels: Labels
    ) -> tuple[str, ...]:
        if self.stable is not None:
            return Labels.known(everything, self.stable, "stable")
        others = tuple(
            level for level in levels_of(everything) if level_key(level) not in map(level_key, progressed)
        )
        expected = {level_key(label) for label in (*as_list(self.transfer), *labels.control)}
        if len(others) > 1 and not set(map(level_key, others)) <= expected:
            raise ValueError(
                f"Beside progression, the follow_up columns hold {listing(others)}. Give the labels that "
                "mean stable as stable, and any more that mean progression as progressed; the rest count "
                "as unknown."
            )
        return others


def transfer_row(scores: Floats, cutoff: float, status: Floats, nuisances: Variables) -> dict[str, Any]:
    """A rate or AUC that needs a class which is absent is NaN, and the note says so."""
    known = np.isfinite(status) & np.isfinite(scores)
    progressed, called = status[known] > 0, scores[known] > cutoff
    both = 0 < progressed.sum() < known.sum()
    measures = rates(called, progressed)
    aucs = dict.fromkeys(["", "matched_"] if nuisances.names else [""], UNKNOWN)
    if both:
        people = People.of(Diagnosis.of(progressed))
        aucs[""] = Concordance.of_fixed(scores[known], people).estimate()
        if nuisances.names:
            aucs["matched_"] = Matching.of(nuisances.take(known), people).auc(scores[known], people)
    return {
        "progressed": int(progressed.sum()),
        "stable": int((~progressed).sum()),
        "unknown": int((np.isnan(status) & np.isfinite(scores)).sum()),
        "unscored": int(np.isnan(scores).sum()),
        "accuracy": float((called == progressed).mean()) if known.any() else np.nan,
        "sensitivity": measures["sensitivity"],
        "specificity": measures["specificity"],
        **{
            f"{kind}{name}": np.nan if auc is UNKNOWN else value
            for kind, auc in aucs.items()
            for name, value in zip(("auc", "low", "high"), astuple(auc), strict=True)
        },
        "note": ""
        if both
        else f"nobody is known to {'be stable' if progressed.any() else 'have progressed'}",
    }
