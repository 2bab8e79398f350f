"""Runs a long piece of work: its threads and its tasks."""

import os
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

import joblib

from evopanel import _core
from evopanel._parallel.blas import one_blas_thread
from evopanel._parallel.checkpoint import Checkpoint
from evopanel._parallel.cluster import run_on_cluster, uses_processes
from evopanel._parallel.progress import Progress, is_watched
from evopanel._utils.arguments import whole_number
from evopanel._utils.memory import release_memory

_SPARE_BYTES = 200_000_000
_NO_VECTORS = (
    "This Python sees neither AVX2 nor NEON instructions, so searches are many times slower. On a Mac with "
    "Apple silicon, install a Python for arm64. To silence this, set EVOPANEL_SIMD=portable."
)


@dataclass(frozen=True)
class Job:
    threads: int
    report: Callable[[int], None] = lambda done: None
    """Called about ten times a second with the steps done. An exception from it stops the work."""


def thread_count(n_jobs: int | None) -> int:
    """None and -1 mean every usable core, -2 all but one, and so on."""
    wanted = -1 if n_jobs is None else whole_number("n_jobs", n_jobs, -1_000_000)
    if wanted == 0:
        raise ValueError("n_jobs must not be 0; use None for all cores.")
    cores = 1 if wanted == 1 else int(joblib.cpu_count())
    return min(wanted, cores) if wanted > 0 else max(1, cores + 1 + wanted)


@contextmanager
def job(n_jobs: int | None, title: str, steps: int, progress: bool) -> Iterator[Job]:
    if _core.simd_width() == "portable" and not os.environ.get("EVOPANEL_SIMD"):
        warnings.warn(_NO_VECTORS, RuntimeWarning, stacklevel=1)
    threads = thread_count(n_jobs)
    if progress and is_watched():
        with closing(Progress(title, steps)) as bar:
            yield Job(threads, bar.report)
    else:
        yield Job(threads)


def _alone[Result](task: Callable[[Job], Result]) -> Result:
    """A cluster gives each task one core."""
    with one_blas_thread():
        return task(Job(1))


def _run_on_threads(
    tasks: Sequence[Callable[[Job], Any]], size: int, whole: Job, finished: Callable[[int, Any], None]
) -> None:
    """Python threads suffice, since a task spends most of its time in the core without the GIL.

    Large tasks run only a few at a time, each on more threads, so that memory does not grow with the cores.
    """
    # Ctrl-C inside futures.wait can leave a future locked, and its thread would then never end.
    stopped = threading.Event()
    done = SimpleQueue[Future[Any]]()
    at_once = min(whole.threads, len(tasks), max(2, _SPARE_BYTES // max(size, 1)))

    def attend(_: int) -> None:
        if stopped.is_set():
            raise CancelledError

    with one_blas_thread(), ThreadPoolExecutor(at_once) as pool:
        try:
            waiting = {
                pool.submit(task, Job(whole.threads // at_once, attend)): at for at, task in enumerate(tasks)
            }
            for future in waiting:
                future.add_done_callback(done.put)
            while waiting:
                try:
                    future = done.get(timeout=0.1)
                except Empty:
                    whole.report(0)
                else:
                    finished(waiting.pop(future), future.result())
        finally:
            stopped.set()
            pool.shutdown(wait=False, cancel_futures=True)


def run_tasks[Result](
    tasks: Sequence[Callable[[Job], Result]], size: int, whole: Job, checkpoint: Checkpoint | None = None
) -> list[Result]:
    """Each task's result, in order. `size` is the bytes of their table; `whole` hears how many are done."""
    results = checkpoint.load(len(tasks)) if checkpoint else {}
    left = [at for at in range(len(tasks)) if at not in results]
    counting = Job(whole.threads, lambda _: whole.report(len(results)))

    def finished(place: int, result: Result) -> None:
        results[left[place]] = result
        if checkpoint:
            checkpoint.store(left[place], result)
        release_memory(size)
        counting.report(0)

    if left and uses_processes():
        run_on_cluster([partial(_alone, tasks[at]) for at in left], size, whole.threads, finished)
    elif left:
        _run_on_threads([tasks[at] for at in left], size, counting, finished)
    return [results[at] for at in range(len(tasks))]
