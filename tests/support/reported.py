"""A study in which every name is awkward, and its reports, made once for all the tests that read them."""

from functools import cache

import numpy as np
import pandas as pd

import evopanel as ep
from support.studies import QUICK

LONG = "Cerebrospinal_fluid_phosphorylated_tau_181 to amyloid beta 42 ratio, second-generation assay (pg/mL)"
FEATURES = ["<b>x</b>", "$a_1$", "=1+1", "</script>", "_hidden", "海馬の体積", "حجم الحصين", LONG]
AGE, SITE, SMOKES = "<i>age</i> $t$", "_site & 'clinic'", "курит"
EVENT, NO_EVENT = "_</script><b>ill</b>", "$well$"
TIME, DEATH = "<u>years</u> $y$", "=died"
RATIO = "<b>a</b> / $long$"
KINDS = ("panel", "replication", "adjustment", "opls", "validation", "follow-up")


def table():
    """Every feature carries signal. The third is a category, the fourth is yes/no, and some have gaps."""
    rng, count = np.random.default_rng(0), 180
    ill, age = np.arange(count) % 3 == 0, rng.uniform(60, 90, count).round(1)
    values = rng.normal(size=(count, 8)) - 0.8 * ill[:, None] - 0.06 * age[:, None] + 20
    frame = pd.DataFrame(values, columns=FEATURES)
    frame["=1+1"] = pd.qcut(frame["=1+1"], 3, ["<u>", "=A1", "_z"]).astype(str)
    frame["</script>"] = (frame["</script>"] > frame["</script>"].median()) + 1
    frame["_hidden"] = np.exp(frame["_hidden"] - 15)
    frame.loc[::17, ["<b>x</b>", "=1+1"]] = np.nan
    ids = [f"patient-{number:03}" for number in range(count)]
    others = {
        AGE: age,
        SITE: rng.choice(["$north$", "_south", "東京"], count),
        SMOKES: rng.integers(0, 2, count),
        "id": ids,
        "dx": np.where(ill, EVENT, NO_EVENT),
    }
    return frame.assign(**others).set_axis(ids)


def _followed(roles):
    """The ill have the event, sooner if their first value is low, and some of the others die."""
    frame = table()
    years = (frame["$a_1$"] - 10) * np.random.default_rng(0).uniform(0.3, 1, len(frame))
    frame["dx"] = frame["dx"].mask(np.arange(len(frame)) % 6 == 1, DEATH)
    return ep.Study(
        frame.assign(**{TIME: years}),
        "dx",
        EVENT,
        NO_EVENT,
        time=TIME,
        competing=DEATH,
        site=SITE,
        ratios={RATIO: ("$a_1$", LONG)},
        always=RATIO,
        **roles,
    )


@cache
def result(kind):
    roles = {"adjust": [AGE, SITE, SMOKES], "subject": "id", "describe": "id", "missing": 777}
    study, groups = (
        ep.Study(table(), "dx", EVENT, NO_EVENT, **roles),
        {"_$g$": FEATURES[:4], LONG: FEATURES[4:]},
    )
    return {
        "panel": lambda: study.find_panel(8, **QUICK),
        "replication": lambda: study.replicate_search(n_splits=20, **QUICK),
        "adjustment": lambda: study.compare_adjustments(groups, n_splits=10, random_state=0),
        "opls": lambda: study.opls(groups, outer_folds=3, outer_repeats=1, random_state=0),
        "validation": lambda: result("panel").model.validate(table()),
        "follow-up": lambda: _followed(roles).find_panel(8, rivals={"<i>old</i>": "=1+1"}, **QUICK),
    }[kind]()


@cache
def files(kind):
    return result(kind)._files()
