"""The progress bar."""

import sys
from time import monotonic
from typing import Any

_QUIET_SECONDS = 1.5


def is_watched() -> bool:
    """Whether standard error is a terminal or a notebook. In a log, a bar would only be litter."""
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in type(sys.stderr).__module__)


class Progress:
    """A bar that appears once the work has proved long.

    tqdm's own `delay` would make the bar at once, which takes 0.1 s, and many calls take less.
    """

    def __init__(self, title: str, steps: int) -> None:
        self._title = title
        self._steps = steps
        self._started = monotonic()
        self._done_before: int | None = None
        self._bar: Any = None

    def report(self, done: int) -> None:
        done = min(done, self._steps)
        if self._done_before is None:
            # Steps that a checkpoint supplied say nothing of the pace.
            self._done_before = done
        seconds = monotonic() - self._started
        if seconds < _QUIET_SECONDS:
            return
        from tqdm import tqdm

        if self._bar is None:
            layout = "{desc} |{bar}| {percentage:.0f}%{postfix}"
            self._bar = tqdm(desc=self._title, total=self._steps, bar_format=layout, leave=False, miniters=0)
        if done > self._bar.n and done > self._done_before:
            left = seconds * (self._steps - done) / (done - self._done_before)
            self._bar.set_postfix_str(f"{tqdm.format_interval(left)} left", refresh=False)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
