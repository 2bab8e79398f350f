"""Behaviour that needs a process of its own: signals, the progress bar and fork."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from support.studies import quick

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and fork")

PRELUDE = """
import os, numpy as np, evopanel as ep
x, y = np.random.default_rng(0).normal(size=(2000, 60)), np.arange(2000) % 2
"""


def test_long_work_shows_a_bar_and_ctrl_c_stops_it():
    code = PRELUDE + "import sys; sys.stderr.isatty = lambda: True\n"
    code += "ep.GeneticSelector('published', n_runs=100_000).fit(x, y); print('finished')"
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        try:
            assert b"Searching" in process.stderr.read(12)
            process.send_signal(signal.SIGINT)
            out, err = process.communicate(timeout=60)
        finally:
            process.kill()
    assert b"KeyboardInterrupt" in err
    assert not out


def test_a_forked_child_can_search():
    code = f"""{PRELUDE}
search = lambda: ep.GeneticSelector('published', n_runs=2, n_generations=2, random_state=0).fit(x, y).runs_
expected = search()
if os.fork() == 0:
    os._exit(0 if search().equals(expected) else 1)
assert os.wait()[1] == 0
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)


def test_ctrl_c_at_any_moment_leaves_no_thread_waiting():
    code = """
import contextlib, signal, time
from evopanel._parallel.jobs import Job, run_tasks

def endless(job):
    while True:
        job.report(0)
        time.sleep(0.002)

signal.signal(signal.SIGALRM, signal.default_int_handler)
for delay in range(5, 100, 5):
    interrupting = Job(2, lambda _: signal.setitimer(signal.ITIMER_REAL, delay / 1e6))
    with contextlib.suppress(KeyboardInterrupt):
        run_tasks([endless] * 100, 1, interrupting)
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)


def test_calls_from_several_threads_leave_the_users_settings_alone(clinic):
    def work(_):
        quick(clinic, {"outer_folds": 2, "outer_repeats": 1}).plot_roc()._repr_svg_()

    with threadpool_limits(2, "blas"), matplotlib.rc_context({"font.size": 17}):
        before = threadpool_info(), dict(matplotlib.rcParams)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(12)))
        assert dict(matplotlib.rcParams) == before[1]
        assert all(library in threadpool_info() for library in before[0])
