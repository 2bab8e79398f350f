"""Labels shuffled between people who are alike in their nuisances."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evopanel._data.cohort import Cohort
from evopanel._utils.arguments import Floats

_PEOPLE_PER_STRATUM = 8


def shuffled(cohort: Cohort, chances: Floats | None, random: np.random.Generator) -> Cohort:
    """The cohort with each person's labels taken from another person of the same site.

    With `chances`, each row's risk given its nuisances, labels move only between people
    whose chances are close. Cases then stay as much older as they were, and every feature keeps its
    relation to age; only the link from features to labels is broken.
    """
    people = cohort.people
    strata = sites = np.zeros(len(people.strata), int) if people.sites is None else people.sites
    if chances is not None:
        columns = {"site": sites, "kind": people.exchange_kinds(), "chance": chances}
        rows = pd.DataFrame(columns, people.subjects)
        persons = rows[people.modelled].groupby(level=0).mean().round(9).sample(frac=1, random_state=random)
        ranks = persons.groupby(["site", "kind"])["chance"].rank(method="first").astype(int)
        bands = ((ranks - 1) // _PEOPLE_PER_STRATUM).reindex(people.subjects, fill_value=0).to_numpy()
        strata = bands * (sites.max() + 1) + sites
    sources = people.exchanger(strata)(random)
    return replace(
        cohort,
        people=replace(people, outcome=people.outcome.take(sources), reference=people.reference[sources]),
    )
