"""Labels shuffled between people who are alike in their nuisances."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evopanel._data.cohort import Cohort
from evopanel._data.people import People
from evopanel._utils.arguments import Floats

_PEOPLE_PER_STRATUM = 8


def shuffled(cohort: Cohort, chances: Floats | None, random: np.random.Generator) -> Cohort:
    """The cohort with each person's labels taken from another person.

    With `chances`, each row's risk given its nuisances, labels move only between people
    whose chances are close. Cases then stay as much older as they were, and every feature keeps its
    relation to age; only the link from features to labels is broken.
    """
    people = cohort.people
    strata = np.zeros(len(cohort.people.strata), int)
    if chances is not None:
        rows = pd.DataFrame({"kind": people.exchange_kinds(), "chance": chances}, people.subjects)
        persons = rows[people.modelled].groupby(level=0).mean().round(9).sample(frac=1, random_state=random)
        ranks = persons.groupby("kind")["chance"].rank(method="first").astype(int)
        strata = ((ranks - 1) // _PEOPLE_PER_STRATUM).reindex(people.subjects, fill_value=0).to_numpy()
    sources = people.exchanger(strata)(random)
    return replace(
        cohort, people=People(people.outcome.take(sources), people.subjects, people.reference[sources])
    )
