"""One seed gives one result on threads, on a real Dask cluster, and after a kill."""

import os
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config

from evopanel import _core
from evopanel._analyses.panel import run as panel
from evopanel._parallel import checkpoint, cluster, jobs
from support.studies import quick, study

distributed = pytest.importorskip("distributed")
# Killed workers leave their sockets to the collector.
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)

COMMAND = [sys.executable, "-c", "from evopanel._cli import main; main()", "run"]
ROLES = "--outcome diagnosis --case AD --control Control --adjust age --max-features 2"


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**options) as local, distributed.Client(local) as own:
        yield own


def assert_same(first, second):
    assert repr(first) == repr(second)
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(table, second.tables[name], check_exact=True)


@pytest.mark.parametrize(
    ("analysis", "settings"),
    [
        ("find_panel", {"n_runs": 4, "outer_folds": 3, "outer_repeats": 1, "n_permutations": 19}),
        ("replicate_search", {"n_runs": 2, "n_generations": 3, "n_splits": 10, "outer_folds": 3}),
        ("compare_adjustments", {"n_splits": 10}),
        ("opls", {"outer_repeats": 1, "n_permutations": 3}),
    ],
)
def test_threads_and_workers_agree(clinic, client, analysis, settings, monkeypatch):
    run = partial(getattr(study(clinic, adjust="age"), analysis), random_state=0, progress=False, **settings)
    alone = run(n_jobs=1)
    assert_same(alone, run(n_jobs=2))
    monkeypatch.delattr(jobs, "_run_on_threads")
    with parallel_config(backend="dask"):
        assert_same(alone, run())


def test_the_table_reaches_each_worker_once_and_each_task_gets_one_thread(client):
    class Table:
        def __reduce__(self):
            return os.urandom, (8,)

    def task(table, job):
        return os.getpid(), table, job.threads

    with parallel_config(backend="dask"):
        results = jobs.run_tasks([partial(task, Table())] * 12, 10**6, jobs.Job(2))
    assert len(set(results)) == len({pid for pid, _, _ in results})
    assert {threads for _, _, threads in results} == {1}


@pytest.mark.parametrize("seed", range(10))
def test_tables_of_any_shape_give_the_local_answer_on_workers(client, seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(80, 400), rng.integers(3, 70)
    ill = np.arange(rows) % 3 == 0
    values = rng.normal(size=(rows, columns)) + 0.5 * ill[:, None]
    if seed % 2:
        values[rng.random(values.shape) < 0.02] = np.nan
    table = pd.DataFrame(values).add_prefix("x")
    table = table.assign(age=rng.normal(70, 7, rows), diagnosis=np.where(ill, "AD", "Control"))
    if seed % 3:
        table["kind"] = rng.choice(["p", "q", "r"], rows)
    own = study(table, adjust="age" if seed % 5 else None)
    folds = {"outer_folds": 2, "outer_repeats": 1}
    search = {"n_runs": 2, "n_generations": 2, **folds}
    analyses = [
        partial(own.find_panel, **search),
        partial(own.replicate_search, n_splits=5, max_features=3, **search),
        partial(own.opls, n_permutations=0, n_orthogonal=0, **folds),
    ]
    if seed % 5:
        analyses.append(partial(own.compare_adjustments, n_splits=10))
    for analysis in analyses:
        here = analysis(random_state=0, progress=False)
        with parallel_config(backend="dask"):
            assert_same(here, analysis(random_state=0, progress=False))


def test_the_core_reads_an_array_that_starts_at_any_byte():
    scores, is_case = np.arange(6.0), np.arange(6) % 3 == 2
    shifted = np.frombuffer(b"x" + scores.tobytes(), offset=1)
    assert _core.auc(shifted, is_case) == _core.auc(scores, is_case)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has access lists in place of modes")
def test_a_checkpoint_is_private(clinic, tmp_path):
    quick(clinic, {"checkpoint": tmp_path / "tasks"})
    assert {path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")} == {0}


def test_a_killed_worker_changes_nothing(clinic, client, tmp_path, monkeypatch):
    expected, mark = quick(clinic, adjust="age"), tmp_path / "killed"

    class DiesOnce(panel.PanelProcedure):
        def panel_and_baselines(self, *arguments):
            if not mark.exists():
                mark.touch()
                os._exit(1)
            return super().panel_and_baselines(*arguments)

    monkeypatch.setattr(panel, "PanelProcedure", DiesOnce)
    with parallel_config(backend="dask"):
        assert_same(quick(clinic, {"progress": False}, adjust="age"), expected)
    assert mark.exists()


def test_a_task_that_kills_every_worker_never_runs_here(client, monkeypatch):
    monkeypatch.setattr(cluster, "_ATTEMPTS", 2)
    monkeypatch.setattr(cluster, "_FIRST_WAIT", 5.0)
    here = os.getpid()
    with parallel_config(backend="dask"), pytest.raises(OSError, match="The cluster lost"):
        jobs.run_tasks([lambda _: os.getpid() == here or os._exit(1)], 10**6, jobs.Job(2))
    client.wait_for_workers(2)


def test_an_error_on_a_worker_comes_back_as_itself(clinic, client):
    with parallel_config(backend="dask"), pytest.raises(ValueError, match="a chosen feature costs 9"):
        quick(clinic, {"costs": {"*": 9}, "budget": 1})


def test_the_command_line_takes_a_scheduler(clinic, client, tmp_path):
    clinic.to_csv(tmp_path / "t.csv", index=False)
    line = [*COMMAND, tmp_path / "t.csv", *ROLES.split(), "--n-runs", "4", "--outer-repeats", "1"]
    with distributed.get_task_stream() as stream:
        spread = subprocess.run(
            [*line, "--scheduler", client.scheduler.address], capture_output=True, check=True
        )
    assert len(stream.data) >= 11
    assert spread.stdout == subprocess.run(line, capture_output=True, check=True).stdout


def test_a_killed_run_goes_on_to_the_same_result(clinic, tmp_path):
    clinic.to_csv(tmp_path / "t.csv", index=False)
    line, folder = (
        [*COMMAND, tmp_path / "t.csv", *ROLES.split(), "--n-permutations", "19", "--n-runs", "20"],
        tmp_path / "tasks",
    )
    with subprocess.Popen(
        [*line, "--checkpoint", folder], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while len(list(folder.glob("*.task"))) < 10 and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    kept = {path: path.stat().st_mtime_ns for path in sorted(folder.glob("*.task"), key=os.path.getmtime)[:8]}
    assert len(list(folder.glob("*.task"))) < 41 + 19
    resumed = subprocess.run([*line, "--checkpoint", folder], capture_output=True, check=True)
    assert resumed.stdout == subprocess.run(line, capture_output=True, check=True).stdout
    assert all(path.stat().st_mtime_ns == written for path, written in kept.items())


def test_a_checkpoint_serves_only_its_own_data_settings_and_code(clinic, tmp_path, monkeypatch):
    def count(data, **settings):
        result = quick(data, {"checkpoint": tmp_path, **settings})
        assert_same(result, quick(data, settings))
        return len(list(tmp_path.iterdir()))

    assert count(clinic) == count(clinic, n_jobs=1) == 11
    for path in list(tmp_path.iterdir())[:3]:
        path.write_bytes(path.read_bytes()[:-5])
    assert count(clinic) == 11
    assert count(clinic, n_runs=3) == 22
    assert count(clinic.assign(a=clinic["a"].mask(clinic.index == 0, 15.0))) == 33
    monkeypatch.setattr(checkpoint, "_code_digest", lambda: b"another version")
    assert count(clinic) == 44
    with pytest.raises(ValueError, match="needs a whole number as random_state"):
        quick(clinic, {"checkpoint": tmp_path, "random_state": None})
