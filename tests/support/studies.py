"""Short forms of the calls that many tests make."""

import evopanel as ep

QUICK = {"n_runs": 8, "n_generations": 3, "outer_folds": 5, "outer_repeats": 2, "random_state": 0}


def study(data, **roles):
    return ep.Study(data, **{"outcome": "diagnosis", "case": "AD", "control": "Control", **roles})


def quick(data, settings=None, **roles):
    return study(data, **roles).find_panel(**{"max_features": 2, **QUICK, **(settings or {})})
