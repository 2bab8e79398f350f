import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import evopanel as ep

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture
def csf():
    return ep.datasets.load_csf()


@pytest.fixture
def reference():
    """Loads expected values from R; see reference/README.md."""
    return lambda name: json.loads((Path(__file__).parent / "reference" / f"{name}.json").read_text())


@pytest.fixture
def shared():
    """The folder of cohorts whose licences keep them out of this repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the cohorts in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def d0():
    """Sixty rows of eight normal columns, of which a and b carry the outcome."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(60, 8)), columns=list("abcdefgh"))
    return X, (X["a"] + X["b"] + rng.normal(size=60) > 0).to_numpy(int)
