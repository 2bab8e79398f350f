"""Data to try evopanel on."""

from pathlib import Path

import pandas as pd

from evopanel.datasets._simulated import make_cohort

__all__ = ["CSF_PATH", "load_csf", "make_cohort"]

CSF_PATH = Path(__file__).with_name("csf_alzheimer.csv")


def load_csf() -> pd.DataFrame:
    """Spinal-fluid markers of 333 people: 91 with ``Class`` "Impaired" and 242 with "Control".

    The markers and ``age`` come transformed; ``1 / (1 - age)`` appears to give years.
    From Craig-Schapiro et al. (2011), PLoS ONE 6(4):e18850, by way of the R package modeldata.
    The file ``NOTICE`` beside the data holds its licence.

    Returns
    -------
    DataFrame
        A row for each person.

    Examples
    --------
    >>> from evopanel.datasets import load_csf
    >>> load_csf().shape
    (333, 131)
    """
    # The copy joins the columns into one block; otherwise pandas warns when a user adds one.
    return pd.read_csv(CSF_PATH).copy()
