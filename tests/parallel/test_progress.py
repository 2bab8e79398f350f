import io
import sys

import pytest

from evopanel._parallel import progress
from evopanel._parallel.jobs import job


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


def shown(stream, counts, monkeypatch):
    """What a job of ten steps prints, if it reports each count ten seconds after the last."""
    clock = iter(range(0, 1000, 10))
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "monotonic", lambda: next(clock))
    with job(1, "Working", 10, progress=True) as work:
        for count in counts:
            work.report(count)
            if bar := getattr(work.report, "__self__", None):
                bar._bar.refresh()
    return stream.getvalue()


def test_a_pipe_gets_no_bar(monkeypatch):
    assert shown(io.StringIO(), [0, 5], monkeypatch) == ""


@pytest.mark.parametrize("stream", [Terminal, Notebook])
def test_the_time_left_is_given_only_once_it_is_known(stream, monkeypatch):
    waiting = shown(stream(), [0, 0], monkeypatch)
    assert "Working" in waiting
    assert "left" not in waiting
    # Four steps came from a checkpoint, and two more took twenty seconds.
    assert "60%, 00:40 left" in shown(stream(), [4, 6], monkeypatch)
