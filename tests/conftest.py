import json
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import evopanel as ep

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

# A shell starts background jobs with Ctrl-C ignored, and the tests' own processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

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


@pytest.fixture
def clinic():
    """120 people, in whom a and b fall with disease, everything falls with age, and site is a category."""
    rng = np.random.default_rng(0)
    ill, age = np.arange(120) % 3 == 0, rng.uniform(60, 90, 120).round(1)
    tests = rng.normal(size=(120, 6)) - np.outer(ill, [2.4, 1.4, 0, 0, 0, 0]) - 0.05 * age[:, None] + 20
    columns = {
        "age": age,
        "sex": rng.choice(["F", "M"], 120),
        "site": rng.choice(["east", "north", "west"], 120),
    }
    return pd.DataFrame(tests, columns=list("abcdef")).assign(
        **columns, diagnosis=np.where(ill, "AD", "Control")
    )
