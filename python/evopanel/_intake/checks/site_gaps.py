"""How often each site lacks each feature."""

import numpy as np
import pandas as pd

from evopanel._data.cohort import Cohort
from evopanel._utils.arguments import Flags

HARDLY_MEASURED = 0.8
"""The share of a site's rows that lack a feature."""


def gap_shares(cohort: Cohort, names: list[str], rows: Flags | slice = slice(None)) -> pd.DataFrame:
    """Among some `rows`: a line for each site's number, and a column for each named feature."""
    features, sites = cohort.features, cohort.people.sites
    if sites is None:
        return pd.DataFrame(columns=names, dtype=float)
    named = features.select(pd.Index(features.names).get_indexer(pd.Index(names)))
    return pd.DataFrame(np.isnan(named.values[rows]), columns=names).groupby(sites[rows]).mean()
