"""Times the default study and the demo beside an earlier release, turn by turn.

Usage: python benches/release.py FOLDER, where FOLDER has that release's unpacked wheel.
It reads the cohorts in ../shared/benchmark.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from statistics import geometric_mean

from speed import best_times

from support import cohorts

STUDIES = """
import sys, time, pandas as pd, evopanel as ep
for line in sys.stdin:
    table = pd.read_csv(line.strip())
    study = ep.Study(table, "y", 1, 0, features=list(table.columns.drop("y")), missing=[])
    start = time.perf_counter()
    study.find_panel(random_state=0, progress=False)
    print(time.perf_counter() - start, flush=True)
"""
DEMO = "from evopanel._cli import main; main()"


def seconds(worker: subprocess.Popen, path: object) -> float:
    print(path, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def demo(environment: dict[str, str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", DEMO, "demo", "-o", folder]
        subprocess.run(command, env=environment, check=True, capture_output=True)


def main(folder: str) -> None:
    environments = {"then": os.environ | {"PYTHONPATH": folder}, "now": dict(os.environ)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    workers = [
        subprocess.Popen([sys.executable, "-c", STUDIES], env=own, **pipes) for own in environments.values()
    ]
    paths = sorted((cohorts.DATA.parent / "benchmark" / "binary").glob("*.csv*"))
    speeds = []
    # The first study of each process also imports, so one is run in advance.
    for number, path in enumerate([paths[1], *paths]):
        rounds = [[seconds(worker, path) for worker in workers] for _ in range(2)]
        then, now = map(min, zip(*rounds, strict=True))
        if number:
            speeds.append(then / now)
            print(
                f"{path.name.split('.')[0]}: {then:.2f} s then, {now:.2f} s now, {then / now:.2f}x",
                flush=True,
            )
    for worker in workers:
        worker.communicate()
    print(f"Geometric mean {geometric_mean(speeds):.2f}x, least {min(speeds):.2f}x")
    then, now = best_times(
        {name: partial(demo, own) for name, own in environments.items()}, rounds=3
    ).values()
    print(f"evopanel demo -o out: {then:.2f} s then, {now:.2f} s now, {then / now:.2f}x")


if __name__ == "__main__":
    main(sys.argv[1])
