"""Threads and the progress bar of a long piece of work."""

import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from evopanel._arguments import whole_number

_QUIET_SECONDS = 1.5
_Result = TypeVar("_Result")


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
    """A job whose bar appears on standard error once the work has proved long."""
    started, bar = time.monotonic(), None

    def report(done: int) -> None:
        nonlocal bar
        if bar is None and progress and sys.stderr and time.monotonic() - started > _QUIET_SECONDS:
            from tqdm import tqdm

            layout = "{desc} {percentage:3.0f}%|{bar}| {remaining} left"
            pause = 0.1 if sys.stderr.isatty() else 2.0
            options = {"total": steps, "initial": done, "bar_format": layout, "mininterval": pause}
            bar = stack.enter_context(tqdm(desc=title, leave=False, **options))  # type: ignore[call-overload]
        if bar is not None:
            bar.update(done - bar.n)

    with ExitStack() as stack:
        yield Job(thread_count(n_jobs), report)


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def run_tasks(tasks: Sequence[Callable[[Job], _Result]], whole: Job) -> list[_Result]:
    """Each task's result, in order. The tasks share the threads, and `whole` hears how many are done.

    Python threads suffice, since a task spends most of its time in the core without the GIL.
    """
    stopped = threading.Event()

    def attend(_: int) -> None:
        if stopped.is_set():
            raise CancelledError

    with _libraries().limit(limits=1, user_api="blas"), ThreadPoolExecutor(whole.threads) as pool:
        try:
            futures = [pool.submit(task, Job(max(1, whole.threads // len(tasks)), attend)) for task in tasks]
            waiting = set(futures)
            while waiting:
                done, waiting = wait(waiting, timeout=0.1, return_when=FIRST_EXCEPTION)
                for future in done:
                    future.result()
                whole.report(len(futures) - len(waiting))
        finally:
            stopped.set()
            pool.shutdown(wait=False, cancel_futures=True)
    return [future.result() for future in futures]
