"""A simulated ageing cohort. No value in it comes from a real person."""

import numpy as np
import pandas as pd

from evopanel._help import explained
from evopanel._utils.arguments import whole_number
from evopanel._utils.seeds import Seed, seed_from

_GROUPS = {"Control": 0.0, "sMCI": 0.35, "pMCI": 0.7, "AD": 1.0}
# Each block's size, and the most that disease and ten years of age lower a measure, in SDs of noise.
_BLOCKS = {"thickness": (34, 0.9, 0.7), "volume": (21, 1.1, 0.8), "cognitive": (8, 1.4, 0.3)}


@explained
def make_cohort(n_per_group: int = 200, *, random_state: Seed = None) -> pd.DataFrame:
    """A simulated cohort of controls, stable and progressive MCI, and AD, for trying out the methods.

    Parameters
    ----------
    n_per_group : int, default 200
        The number of people in each of the four groups.
    random_state

    Returns
    -------
    DataFrame
        - ``subject`` (each starts with "simulated-") and ``group``: "Control", "sMCI", "pMCI" or "AD".
        - ``age``, ``sex`` and ``education``. Only education differs between the groups.
        - ``apoe4``, the count of e4 alleles, and ``mmse``.
        - ``conversion_months`` for pMCI, and ``last_seen_months`` for both MCI groups.
        - Blocks ``thickness_*``, ``volume_*`` and ``cognitive_*``, which fall with both disease and age.
        - ``type0_marker``, unrelated to any nuisance; ``type1_marker``, the same, for pairing with
          education; ``type2_marker``, which falls with age; and ``type3_marker``, whose difference between
          the groups reverses with age.

    Examples
    --------
    >>> from evopanel import make_cohort
    >>> make_cohort(50, random_state=0).shape
    (200, 76)
    """
    count = 4 * whole_number("n_per_group", n_per_group, 1)
    random = np.random.default_rng(seed_from(random_state))
    group = random.permutation(np.repeat(list(_GROUPS), n_per_group))
    stage = pd.Series(group).map(_GROUPS).to_numpy()
    age = random.normal(75, 7, count).clip(55, 95).round(1)
    male = random.random(count) < 0.5
    decades = (age - 75) / 10
    seen = random.choice([24.0, 36.0, 48.0], count, p=[0.15, 0.45, 0.4])
    columns = {
        "subject": [f"simulated-{number:04}" for number in range(1, count + 1)],
        "group": group,
        "age": age,
        "sex": np.where(male, "M", "F"),
        "education": random.normal(15 - 1.8 * stage, 3).round().clip(4, 24),
        "apoe4": random.binomial(2, 0.14 + 0.28 * stage),
        "mmse": random.normal(29 - 6 * stage, 1 + stage).round().clip(10, 30),
        "conversion_months": np.where(group == "pMCI", 6 * np.ceil(random.uniform(0, seen) / 6), np.nan),
        "last_seen_months": np.where(np.isin(group, ["sMCI", "pMCI"]), seen, np.nan),
    }
    for block, (size, disease, ageing) in _BLOCKS.items():
        # The measures that disease lowers most are those that age lowers most, as in real brains.
        loading = np.linspace(1, 0, size) ** 2
        burden = disease * (stage + 0.25 * random.normal(size=count)) + ageing * decades
        noise = 0.4 * random.normal(size=(count, 1)) + 0.9 * random.normal(size=(count, size))
        values = 10 - np.outer(burden, 0.1 + loading) + noise + 0.5 * male[:, None] * (block == "volume")
        columns |= {f"{block}_{number:02}": column for number, column in enumerate(values.T, 1)}
    effects = [
        -1.2 * stage,
        -1.2 * stage,
        -1.6 * stage - 2.4 * decades,
        (0.5 - stage) * (1.0 + 3.5 * decades),
    ]
    columns |= {
        f"type{kind}_marker": effect + random.normal(size=count) for kind, effect in enumerate(effects)
    }
    cohort = pd.DataFrame(columns)
    cohort.attrs["source"] = "simulated by evopanel.make_cohort"
    return cohort
