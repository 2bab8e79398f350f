"""Saving never costs a file that evopanel did not write, nor earlier results if it fails."""

from pathlib import Path

import pytest

from evopanel._output.folder import save_folder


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
