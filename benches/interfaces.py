"""Time every interface on a small and a large simulated table, with nuisances, categories and gaps.

Usage: python benches/interfaces.py [reading | jobs]. `reading` times the two largest shapes beside pandas.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from speed import best_times

import evopanel as ep
from support import cohorts

SHAPES = {"small": (150, 30), "large": (2000, 150)}
ROLES = {
    "outcome": "diagnosis",
    "case": "AD",
    "control": "Control",
    "adjust": ["age", "sex"],
    "subject": "id",
}
OPTIONS = "--outcome diagnosis --case AD --control Control --adjust age,sex --subject id"
QUIET = {"random_state": 0, "progress": False}


def python(code: str, line: str = "") -> Callable[[], object]:
    return partial(
        subprocess.run, [sys.executable, "-c", code, *line.split()], check=True, capture_output=True
    )


def jobs(table: pd.DataFrame, folder: Path) -> dict[str, Callable[[], object]]:
    path, X, y = folder / "t.csv", table.drop(columns=["id", "diagnosis"]), table["diagnosis"]
    table.to_csv(path, index=False)
    study, adjusted = ep.Study(table, **ROLES), {"adjust": ["age", "sex"], "reference": "Control"}
    result, opls = study.find_panel(**QUIET), study.opls(n_permutations=0, **QUIET)
    result.save(folder / "first")
    plain = X.filter(like="m").fillna(0)
    panels = np.random.default_rng(0).random((5000, plain.shape[1])).argsort(axis=1) < 6
    rng = np.random.default_rng(0)
    timed = ep.Study(table.assign(years=rng.exponential(5, len(table))), **ROLES, time="years")
    sited = ep.Study(table.assign(hospital=rng.choice(list("ABCDE"), len(table))), **ROLES, site="hospital")
    followed = np.rec.fromarrays([y == "AD", rng.exponential(5, len(table))], names="event, time")
    visits = pd.concat([table.assign(month=0, diagnosis="Control"), table.assign(month=12)])
    command = partial(python, "from evopanel._cli import main; main()")
    return {
        "import evopanel": python("import evopanel"),
        "evopanel --help": command("--help"),
        "evopanel check": command(f"check {path} {OPTIONS}"),
        "evopanel run": command(f"run {path} {OPTIONS} -o {folder}/run"),
        "evopanel replicate": command(
            f"replicate {path} {OPTIONS} --n-runs 5 --outer-repeats 1 -o {folder}/rep"
        ),
        "evopanel adjust": command(f"adjust {path} {OPTIONS} --n-splits 10 -o {folder}/adjust"),
        "evopanel opls": command(f"opls {path} {OPTIONS} -o {folder}/opls"),
        "evopanel predict": command(f"predict {folder}/first/model.json {path}"),
        "evopanel validate": command(f"validate {folder}/first/model.json {path}"),
        "Study": partial(ep.Study, path, **ROLES),
        "find_panel": partial(study.find_panel, **QUIET),
        "find_panel, plain table": partial(
            ep.Study(plain.assign(y=y), "y", "AD", "Control").find_panel, **QUIET
        ),
        "find_panel, with time": partial(timed.find_panel, **QUIET),
        "find_panel, with five sites": partial(sited.find_panel, **QUIET),
        "find_panel, with a rival": partial(study.find_panel, rivals={"old": list(plain)[:3]}, **QUIET),
        "conversions": partial(ep.conversions, visits, "id", "month", "diagnosis", "Control", "AD"),
        "adapt": partial(result.model.adapt, table),
        "opls": partial(study.opls, **QUIET),
        "save a panel's report": partial(result.save, folder / "first"),
        "save an OPLS report": partial(opls.save, folder / "second"),
        "predict, one row": partial(result.model.predict, table[:1]),
        "score_panels, 5,000": partial(ep.score_panels, plain, y, panels, progress=False),
        "GeneticSelector": partial(ep.GeneticSelector(**adjusted, **QUIET).fit, X, y),
        "PanelClassifier": partial(ep.PanelClassifier(**adjusted, **QUIET).fit, X, y),
        "PanelSurvival": partial(ep.PanelSurvival(adjust=["age", "sex"], **QUIET).fit, X, followed),
        "ReferenceCorrector": partial(ep.ReferenceCorrector(**adjusted).fit_transform, X, y),
        "StepwiseSelector": partial(ep.StepwiseSelector().fit, plain.iloc[:, :40], y),
        "LeastSquaresClassifier": partial(ep.LeastSquaresClassifier().fit, X, y),
        "StratifiedClassifier": lambda: (
            ep.StratifiedClassifier(adjust=["age", "sex"]).fit(X, y).predict(X[:100])
        ),
        "OPLSDA": partial(ep.OPLSDA().fit, X, y),
        "HierarchicalOPLSDA": partial(ep.HierarchicalOPLSDA({"a": "m1*", "b": "m2*"}).fit, X, y),
    }


def time_jobs(folder: Path) -> None:
    for name, shape in SHAPES.items():
        (folder / name).mkdir()
        for title, job in jobs(cohorts.clinic(*shape), folder / name).items():
            seconds = best_times({title: job}, rounds=1)[title]
            seconds = best_times({title: job}, rounds=3)[title] if seconds < 0.5 else seconds
            print(f"{shape} {title}: {seconds:.3g} s", flush=True)


def time_reading(folder: Path) -> None:
    for shape in [(100_000, 200), (500, 20_000)]:
        cohorts.clinic(*shape).to_csv(path := folder / "t.csv", index=False)
        rivals = {"ours": partial(ep.Study, path, **ROLES), "pandas": partial(pd.read_csv, path)}
        ours, theirs = best_times(rivals).values()
        print(f"{shape}: Study {ours:.2f} s, read_csv {theirs:.2f} s ({ours / theirs:.2f}x)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        (time_reading if sys.argv[1:] == ["reading"] else time_jobs)(Path(scratch))
