"""Gives freed memory back to the system."""

import ctypes
import sys

_LARGE_BYTES = 20_000_000


def release_memory(table_bytes: int) -> None:
    """glibc keeps what each thread has freed, which after work on a large table can be twice its size."""
    if sys.platform == "linux" and table_bytes > _LARGE_BYTES:
        getattr(ctypes.CDLL(None), "malloc_trim", lambda _: None)(0)
