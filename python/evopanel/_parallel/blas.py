"""Holds the linear algebra library to one thread, so that `n_jobs` counts and its sums repeat exactly."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


@dataclass
class _Limit:
    lock: threading.Lock = field(default_factory=threading.Lock)
    callers: int = 0
    restore: ExitStack = field(default_factory=ExitStack)


_LIMIT = _Limit()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The setting is global, so the first caller to come sets it, and the last to leave restores it."""
    with _LIMIT.lock:
        if not _LIMIT.callers:
            _LIMIT.restore.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _LIMIT.callers += 1
    try:
        yield
    finally:
        with _LIMIT.lock:
            _LIMIT.callers -= 1
            if not _LIMIT.callers:
                _LIMIT.restore.close()
