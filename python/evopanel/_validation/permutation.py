"""Labels shuffled between people who are alike in their nuisances."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evopanel._arguments import Floats
from evopanel._cohort.cohort import Cohort
from evopanel._cohort.people import People

_PEOPLE_PER_STRATUM = 8


def shuffled(cohort: Cohort, chances: Floats | None, random: np.random.Generator) -> Cohort:
    """The cohort with each person's labels taken from another person.

    With `chances`, each row's chance of being a case given its nuisances, labels move only between people
    whose chances are close. Cases then stay as much older as they were, and every feature keeps its
    relation to age; only the link from features to labels is broken.
    """
    people = cohort.people
    rows = np.flatnonzero(people.classified)
    rows = rows[np.argsort(people.subjects[rows], kind="stable")]
    _, starts, visits = np.unique(people.subjects[rows], return_index=True, return_counts=True)
    changes = np.add.reduceat(people.groups[rows].astype(int), starts) % visits > 0
    # Where diagnoses change, whole sequences are exchanged, so the people must have equally many visits.
    kinds = visits if changes.any() else np.zeros(len(starts), int)
    levels = np.zeros(len(starts)) if chances is None else np.add.reduceat(chances[rows], starts) / visits
    order = random.permutation(len(starts))
    table = pd.DataFrame({"kind": kinds, "level": levels.round(9)}).iloc[order]
    ranks = table.groupby("kind")["level"].rank(method="min" if chances is None else "first")
    strata = (
        table.assign(stratum=(ranks - 1) // _PEOPLE_PER_STRATUM)
        .groupby(["kind", "stratum"])
        .ngroup()
        .to_numpy()
    )
    donor = np.empty(len(starts), int)
    donor[order[np.argsort(strata, kind="stable")]] = order[np.lexsort((random.random(len(order)), strata))]
    visit = np.arange(len(rows)) - np.repeat(starts, visits)
    sources = rows[np.repeat(starts[donor], visits) + np.minimum(visit, np.repeat(visits[donor], visits) - 1)]
    groups, reference = people.groups.copy(), people.reference.copy()
    groups[rows], reference[rows] = people.groups[sources], people.reference[sources]
    return replace(cohort, people=People(groups, people.subjects, reference))
