"""Repeats the whole procedure with each site left out."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from evopanel._analyses.common.runner import Runner
from evopanel._data.people import People
from evopanel._data.splits import Split
from evopanel._intake.checks.refusals import FEWEST_PEOPLE
from evopanel._intake.checks.site_gaps import gap_shares
from evopanel._intake.intake import Intake
from evopanel._utils.seeds import Stream, derived_seed
from evopanel._validation.evaluator import Evaluation, HeldOut, Procedure
from evopanel._validation.sites import site_row


def _without_site(people: People, site: int) -> Split:
    """Someone who was seen at two sites trains the model of neither."""
    is_there = people.sites == site
    is_stranger = ~np.isin(people.subjects, people.subjects[is_there])
    train, test = (
        np.flatnonzero(rows & people.modelled).astype(np.uint32) for rows in (is_stranger, is_there)
    )
    return train, test


@dataclass(frozen=True)
class SitesLeftOut:
    people: dict[str, People]
    """Of each site that has enough people to be named."""
    held_out: dict[str, HeldOut]
    """For those without which enough people are left to learn from."""

    @classmethod
    def of(cls, intake: Intake, procedure: Procedure, runner: Runner) -> Self:
        people = intake.cohort.people
        splits = {name: _without_site(people, site) for site, name in enumerate(intake.site_names)}
        named = {
            name: people.take(test)
            for name, (_, test) in splits.items()
            if len(np.unique(people.subjects[test])) >= intake.smallest_group
        }
        tested = [name for name in named if people.take(splits[name][0]).fewest >= FEWEST_PEOPLE]
        seed = derived_seed(runner.seed, Stream.SITE)
        evaluation = Evaluation(intake.cohort, procedure, [[splits[name] for name in tested]], seed)
        results = runner.run("Leaving out sites", evaluation.tasks) if tested else []
        held_out = {
            name: HeldOut.of_fixed(named[name], scores)
            for name, (scores, _) in zip(tested, results, strict=True)
        }
        return cls(named, held_out)

    def table(self) -> pd.DataFrame:
        rows = {}
        for name, people in self.people.items():
            groups = people.outcome.groups
            rows[name] = {
                "people": len(np.unique(people.subjects)),
                "cases": len(np.unique(people.subjects[groups["case"]])),
                **dict.fromkeys(("auc", "low", "high"), np.nan),
                **(site_row(self.held_out[name]) if name in self.held_out else {}),
            }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("site")


def gaps_by_site(intake: Intake, panel: list[str], sites: Collection[str]) -> pd.DataFrame:
    """For each feature of the panel and each of some `sites`, the share of rows that lack it."""
    gaps = gap_shares(intake.cohort, panel, intake.cohort.people.modelled)
    shares = [(name, site, gaps[name][intake.site_names.index(site)]) for name in panel for site in sites]
    return pd.DataFrame(shares, columns=["feature", "site", "share"]).set_index(["feature", "site"])
