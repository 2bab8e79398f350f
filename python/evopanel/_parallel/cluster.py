"""Tasks on the processes of a joblib back end, such as the workers of a Dask cluster."""

import asyncio
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

_ATTEMPTS = 4
# joblib's Dask back end waits for ever on a task that kills every worker, so it needs a timeout.
_FIRST_WAIT = 6 * 3600.0
_LEAST_WAIT = 120.0
_WAIT_PER_TASK_SECOND = 30


def uses_processes() -> bool:
    """Whether the caller has chosen such a back end with joblib.parallel_config."""
    backend, n_jobs = get_active_backend(prefer="threads")
    if getattr(backend, "supports_sharedmem", False) or (n_jobs == 1 and not hasattr(backend, "client")):
        return False
    if not backend.supports_return_generator:
        raise ValueError(
            f'joblib\'s {type(backend).__name__} cannot be used. Choose the back end "loky" or "dask".'
        )
    return True


@contextmanager
def _never_here() -> Iterator[None]:
    """joblib runs tasks in this process if a cluster has one core, as it may at first or after a kill."""
    backend = get_active_backend()[0]
    cores = backend.effective_n_jobs
    backend.effective_n_jobs = lambda n_jobs: max(2, cores(n_jobs))
    try:
        yield
    finally:
        del backend.effective_n_jobs


class _Tasks:
    """All tasks, which share their table. Dask sends a large top-level argument to a worker only once."""

    def __init__(self, tasks: Sequence[Callable[[], Any]], size: int) -> None:
        self.tasks, self.size = tasks, size

    def __sizeof__(self) -> int:
        return self.size + 10_000


def _attempt(shared: _Tasks, at: int) -> tuple[int, float, Any, Exception | None]:
    """A task's own error is returned, so that any error raised is the cluster's."""
    start = time.monotonic()
    try:
        result = shared.tasks[at]()
    except Exception as error:
        return at, 0.0, None, error
    return at, time.monotonic() - start, result, None


def run_on_cluster(
    tasks: Sequence[Callable[[], Any]], size: int, workers: int, finished: Callable[[int, Any], None]
) -> None:
    """Losing the only worker that holds the table cancels the other tasks, so they are sent again."""
    left = dict.fromkeys(range(len(tasks)))
    longest = 0.0
    failure = None
    for attempt in range(_ATTEMPTS):
        shared = _Tasks(tasks, size)
        parallel = Parallel(
            get_active_backend()[1] or workers,
            return_as="generator_unordered",
            pre_dispatch="all",
            batch_size=1,
            timeout=_FIRST_WAIT,
        )
        with _never_here():
            results = parallel([delayed(_attempt)(shared, at) for at in left])
        while left:
            if longest:
                parallel.timeout = 2**attempt * max(_LEAST_WAIT, _WAIT_PER_TASK_SECOND * longest)
            try:
                at, seconds, result, error = next(results)
            except (Exception, asyncio.CancelledError) as lost:
                failure = lost
                break
            if error:
                with warnings.catch_warnings(action="ignore"):
                    # joblib warns that this cancels the other tasks, which is the point.
                    results.close()
                raise error
            del left[at]
            longest = max(longest, seconds)
            finished(at, result)
        if not left:
            # Reading to the end lets joblib finish the call.
            next(results, None)
            return
    raise OSError(
        f"The cluster lost {len(left)} of {len(tasks)} tasks in each of {_ATTEMPTS} attempts "
        f"({failure!r}). Its workers may lack memory, or this version of evopanel."
    ) from failure
