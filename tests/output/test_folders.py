"""Saving never costs a file that evopanel did not write, nor earlier results if it fails."""

import errno
import os
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from evopanel._output.folder import check_folder, save_folder


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*.csv")}


def test_a_rerun_clears_only_its_own_untouched_files(tmp_path):
    save_folder(tmp_path, "run", {}, {"tables/a.csv": "1", "tables/old.csv": "1", "tables/edited.csv": "1"})
    for name in ("edited", "mine"):
        (tmp_path / f"tables/{name}.csv").write_text("mine")
    save_folder(tmp_path, "run", {}, {"tables/a.csv": "2"})
    assert contents(tmp_path) == {"tables/a.csv": "2", "tables/edited.csv": "mine", "tables/mine.csv": "mine"}


def test_another_analysis_and_a_users_file_are_not_overwritten(tmp_path):
    save_folder(tmp_path, "run", {}, {"a.csv": "1"})
    (tmp_path / "b.csv").write_text("mine")
    with pytest.raises(ValueError, match="results of `evopanel run`"):
        save_folder(tmp_path, "opls", {}, {"a.csv": "2"})
    with pytest.raises(ValueError, match=r"'b\.csv', which evopanel did not write"):
        save_folder(tmp_path, "run", {}, {"a.csv": "2", "b.csv": "2"})
    assert contents(tmp_path) == {"a.csv": "1", "b.csv": "mine"}


def test_a_full_disk_leaves_the_earlier_results_whole(tmp_path, monkeypatch):
    save_folder(tmp_path, "run", {}, {"a.csv": "1", "b.csv": "1"})
    write = Path.write_text

    def fill_up(path, text, **options):
        if text == "last":
            raise OSError("No space left on device")
        write(path, text, **options)

    monkeypatch.setattr(Path, "write_text", fill_up)
    with pytest.raises(OSError, match="No space"):
        save_folder(tmp_path, "run", {}, {"a.csv": "2", "b.csv": "last"})
    assert contents(tmp_path) == {"a.csv": "1", "b.csv": "1"}
    assert len(list(tmp_path.iterdir())) == 3


def test_a_file_that_cannot_be_replaced_puts_the_others_back(tmp_path):
    save_folder(tmp_path, "run", {}, {"a.csv": "1", "z.txt": "1"})
    (tmp_path / "z.txt").unlink()
    (tmp_path / "z.txt").mkdir()
    with pytest.raises(OSError, match=r"z\.txt"):
        save_folder(tmp_path, "run", {}, {"a.csv": "2", "new.csv": "2", "z.txt": "2"})
    assert contents(tmp_path) == {"a.csv": "1"}


OLD = {"a.csv": "old", "tables/b.csv": "old", "tables/stale.csv": "old"}
NEW = {"a.csv": "new", "tables/b.csv": "new", "figures/added.csv": "new"}


def interrupt(patch, step, *, killed):
    """Stops a save just before or after one of its changes to the disk. A killed one changes no more."""
    steps, happened = count(), []

    def attend():
        if next(steps) == step or (killed and happened):
            happened.append(True)
            raise KeyboardInterrupt

    def watched(function):
        def call(*arguments, **options):
            attend()
            result = function(*arguments, **options)
            attend()
            return result

        return call

    for owner, name in [
        (os, "replace"),
        (os, "unlink"),
        (os, "rmdir"),
        (shutil, "copy2"),
        (Path, "write_text"),
    ]:
        patch.setattr(owner, name, watched(getattr(owner, name)))
    return happened


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("killed", [False, True])
def test_a_save_that_is_stopped_at_any_step_leaves_one_whole_result(tmp_path, monkeypatch, killed):
    outcomes = []
    for step in count():
        folder = tmp_path / str(step)
        save_folder(folder, "run", {"run": "old"}, OLD)
        with monkeypatch.context() as patch:
            happened = interrupt(patch, step, killed=killed)
            try:
                save_folder(folder, "run", {"run": "new"}, NEW)
            except KeyboardInterrupt:
                assert happened
        if killed:
            check_folder(folder, "run")
        is_new = '"run": "new"' in (folder / "result.json").read_text()
        assert contents(folder) == (NEW if is_new else OLD), step
        outcomes.append(is_new)
        save_folder(folder, "run", {}, NEW)
        assert contents(folder) == NEW
        if not happened:
            break
    assert outcomes.count(False) > 20
    assert outcomes.count(True) > 2


def test_two_saves_at_once_do_not_mix(tmp_path):
    code = """
import sys
from pathlib import Path
from evopanel._output.folder import save_folder
for number in range(30):
    Path(sys.argv[1], f"{sys.argv[2]}{number}").touch()
    while len(list(Path(sys.argv[1]).glob(f"[xy]{number}"))) < 2:
        pass
    files = {f"{name}.csv": sys.argv[2] for name in [*range(20), sys.argv[2]]}
    save_folder(Path(sys.argv[1], str(number)), "run", {}, files)
"""
    saves = [subprocess.Popen([sys.executable, "-c", code, tmp_path, name]) for name in "xy"]
    try:
        assert [save.wait(timeout=120) for save in saves] == [0, 0]
    finally:
        for save in saves:
            save.kill()
    for number in range(30):
        found = contents(tmp_path / str(number))
        assert (len(found), len(set(found.values()))) == (21, 1)


def test_a_full_disk_is_named_with_the_folder(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_text", full)
    with pytest.raises(OSError, match=r"No space left on device: .*out'"):
        save_folder(tmp_path / "out", "run", {}, {"report.html": "text"})
