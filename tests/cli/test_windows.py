"""Windows's code paths, run on any system."""

import ast
import io
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import click
import pandas as pd
import pytest

import evopanel as ep
from evopanel._cli import main
from evopanel._cli.commands import cli
from evopanel._cli.shell import command_lines
from evopanel._io.reader import Reader
from support.studies import quick

ROOT = Path(__file__).parents[2]
STUDY = ["clinic.csv", "--outcome", "diagnosis", "--case", "AD", "--control", "Control"]
QUICK = ["--n-runs", "4", "--n-generations", "3", "--outer-repeats", "1"]
AWKWARD = {
    "outcome": "dx (final)",
    "case": ["Alzheimer's", "MCI & AD"],
    "control": ["größer; <1"],
    "adjust": ["age", "sex"],
    "features": ["csf_*"],
    "missing": ["-9.5"],
    "subject": "",
}


@pytest.fixture
def evopanel(clinic, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    clinic.to_csv("clinic.csv", index=False)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["evopanel", *words])
        main()

    return run


def parsed(words):
    given = cli.commands["run"].make_context("run", words[2:]).params
    return {name: given[name] for name in AWKWARD}


def test_a_suggested_command_survives_cmd_and_powershell(evopanel):
    [line] = command_lines("run", ["clinic.csv"], AWKWARD, "out")
    assert not re.search(r"""[',;&|<>()*@]| -\d""", re.sub(r'"[^"]+"', "", line))
    assert '""' not in line
    assert parsed([word.strip('"') for word in re.findall(r'"[^"]*"|\S+', line)]) == AWKWARD


@pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell")
def test_powershell_passes_a_suggested_command_on_unchanged(evopanel):
    [line] = command_lines("run", ["clinic.csv"], AWKWARD, "out")
    Path("echo.py").write_text("import sys; print(ascii(sys.argv[1:]))")
    # This is how the PowerShell that comes with Windows passes arguments.
    script = f"$PSNativeCommandArgumentPassing = 'Legacy'; & '{sys.executable}' echo.py {line}"
    Path("run.ps1").write_text(script, "utf-8-sig")
    assert parsed(ast.literal_eval(subprocess.check_output(["pwsh", "run.ps1"], text=True))) == AWKWARD


def test_a_posix_shell_gets_its_own_quoting(evopanel, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    assert parsed(shlex.split(*command_lines("run", ["clinic.csv"], AWKWARD, "out"))) == AWKWARD


@pytest.mark.parametrize("name", ["cost $", "100%", "a, b", 'the "score"'])
def test_a_name_that_no_quotes_protect_goes_into_a_settings_file(evopanel, name):
    command, *lines = command_lines("run", ["clinic.csv"], {"exclude": [name]}, "out")
    assert command == "evopanel run --settings study.toml -o out"
    assert tomllib.loads("\n".join(lines)) == {"data": ["clinic.csv"], "exclude": [name]}


@pytest.mark.parametrize("after", [[], ["--average-sides"], ["--adjust", "age"]])
def test_a_dropped_empty_value_is_noticed(evopanel, capsys, after):
    with pytest.raises(SystemExit, match="2"):
        evopanel("check", *STUDY, "--missing", *after)
    assert "write --missing=" in capsys.readouterr().err


def test_an_empty_value_can_follow_an_equals_sign(evopanel, clinic, capsys):
    clinic.assign(c=clinic["c"].mask(clinic.index < 5, -9)).to_csv("clinic.csv", index=False)
    with pytest.raises(SystemExit, match="-9"):
        evopanel("check", *STUDY)
    evopanel("check", *STUDY, "--missing=")
    assert "Candidate" in capsys.readouterr().out


def test_a_glob_is_not_matched_with_the_names_of_files(evopanel, monkeypatch, capsys):
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    evopanel("check", *STUDY, "--features", "c*")
    assert "Candidate (1): 'c'" in capsys.readouterr().out


def test_ids_keep_their_accents_in_excel_and_in_a_pipe(evopanel, clinic, monkeypatch):
    quick(clinic).model.save("model.json")
    ids = ["Łukasz-1", "Zoë-2", "山田-3"]
    clinic[:3].assign(id=ids).to_csv("new.csv", index=False)
    evopanel("predict", "model.json", "new.csv", "-o", "risks.csv")
    saved = Path("risks.csv").read_bytes()
    assert saved.startswith(b"\xef\xbb\xbfid,")
    assert pd.read_csv("risks.csv")["id"].tolist() == ids
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(pipe := io.BytesIO(), "cp1252", newline=""))
    evopanel("predict", "model.json", "new.csv")
    assert pipe.getvalue() == saved
    evopanel("predict", "model.json", "clinic.csv", "-o", "risks.csv")
    assert Path("risks.csv").read_bytes().startswith(b"probability,")


def refuse(monkeypatch, method, is_refused):
    usual, calls = getattr(Path, method), []

    def refusing(path, *arguments, **named):
        if is_refused(path, *arguments):
            calls.append(path)
            raise PermissionError(13, "Permission denied")
        return usual(path, *arguments, **named)

    monkeypatch.setattr(Path, method, refusing)
    return calls


def test_a_table_that_is_open_in_excel_stops_the_run_before_the_analysis(evopanel, monkeypatch):
    evopanel("run", *STUDY, *QUICK, "-o", "out")
    evopanel("predict", "out/model.json", "clinic.csv", "-o", "by_size.csv")
    refuse(monkeypatch, "open", lambda path, mode="r", *_: path.name == "by_size.csv" and "+" in mode)
    monkeypatch.setattr(Reader, "read", lambda *_: pytest.fail("The work was started."))
    for words in (
        ["run", *STUDY, "-o", "out"],
        ["predict", "out/model.json", "clinic.csv", "-o", "by_size.csv"],
    ):
        with pytest.raises(SystemExit, match=r"by_size\.csv is open in another program"):
            evopanel(*words)


def test_a_folder_that_cannot_be_written_is_tried_once(evopanel, monkeypatch):
    for option in ("-o", "--checkpoint"):
        with monkeypatch.context() as patch:
            calls = refuse(patch, "touch", lambda *_: True)
            with pytest.raises(SystemExit, match=r"Cannot .* out: Permission denied"):
                evopanel("run", *STUDY, *QUICK, option, "out")
            assert len(calls) == 1


def test_results_are_never_staged_where_only_their_owner_may_look(clinic, tmp_path, monkeypatch):
    """Windows gives a folder of mode 700 a private access list, and a file keeps it when it is moved out."""
    result, usual, modes = quick(clinic), os.mkdir, []
    result._files()
    monkeypatch.setattr(os, "mkdir", lambda path, mode=0o777: modes.append(mode) or usual(path, mode))
    result.save(tmp_path / "out")
    result.model.save(tmp_path / "out" / "own.json")
    (tmp_path / "usual").touch()
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert set(modes) == {0o777}
    assert len({path.stat().st_mode for path in files}) == 1


@pytest.mark.skipif(
    sys.platform == "win32" or not shutil.which("make"), reason="needs make and a POSIX shell"
)
def test_make_knows_windows_and_leaves_no_environment_of_an_old_python(tmp_path):
    make = ["make", "-f", ROOT / "Makefile"]
    assert ".venv/Scripts/python" in subprocess.getoutput(
        shlex.join(map(str, [*make, "-n", "-C", tmp_path, "OS=Windows_NT", ".venv/tools"]))
    )
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.version_info = (3, 9, 6)")
    old = f"PYTHON=PYTHONPATH={tmp_path} {sys.executable}"
    done = subprocess.run([*make, "-C", tmp_path, old, ".venv/tools"], capture_output=True, text=True)
    assert "needs Python 3.14" in done.stderr
    assert not (tmp_path / ".venv").exists()


def test_the_package_runs_as_a_module():
    printed = subprocess.check_output([sys.executable, "-m", "evopanel", "--version"], text=True)
    assert printed.strip() == f"evopanel, version {ep.__version__}"


def test_a_push_runs_the_rust_tests_on_every_system():
    workflow = (ROOT / ".github/workflows/test.yml").read_text()
    assert all(word in workflow for word in ("push:", "cargo test", "windows-", "macos-", ".ci/run"))
