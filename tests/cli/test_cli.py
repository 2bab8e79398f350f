import hashlib
import json
import signal
import subprocess
import sys
import tomllib

import pandas as pd
import pytest

import evopanel as ep
from evopanel._cli import main
from evopanel._cli.commands import cli

COMMAND = [sys.executable, "-c", "from evopanel._cli import main; main()"]
STUDY = "clinic.csv --outcome diagnosis --case AD --control Control --adjust age,sex"
QUICK = "--n-runs 4 --n-generations 3 --outer-repeats 1"


@pytest.fixture
def evopanel(clinic, tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds clinic.csv, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    clinic.to_csv("clinic.csv", index=False)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["evopanel", *line.split()])
        main()
        return capsys.readouterr().out

    return run


def test_run_then_predict_and_validate(evopanel, tmp_path):
    assert "Matched AUC" in evopanel(f"run {STUDY} {QUICK} --missing -9,c=99 --max-features 2 -o out")
    assert json.loads((tmp_path / "out/result.json").read_text())["panel"] == ["a", "b"]
    for _ in range(2):
        evopanel("predict out/model.json clinic.csv -o risks.csv")
    expected = ep.load("out/model.json").predict("clinic.csv")["probability"]
    pd.testing.assert_series_equal(pd.read_csv("risks.csv")["probability"], expected)
    assert "Calibration" in evopanel("validate out/model.json clinic.csv -o check")
    assert (tmp_path / "check/tables/calibration.csv").exists()
    for line in (
        "predict out/model.json clinic.csv -o clinic.csv",
        "predict out/model.json clinic.csv -o out/report.html",
        "validate out/model.json clinic.csv -o out",
    ):
        with pytest.raises(SystemExit, match="overwritten"):
            evopanel(line)


def test_replicate_names_both_figures(evopanel):
    printed = evopanel(f"replicate {STUDY} {QUICK} --n-splits 10")
    assert "Monte Carlo AUC" in printed
    assert "Nested AUC" in printed


def test_adjust_takes_groups_and_sets(evopanel):
    assert "Features: tests" in evopanel(
        f"adjust {STUDY} --group tests=a,b --set age --set age,sex --n-splits 10 -o out"
    )
    assert pd.read_csv("out/tables/grid.csv")["nuisances"].dropna().unique().tolist() == ["age", "age; sex"]


def test_opls_then_predict_and_validate(evopanel):
    ep.make_cohort(30, random_state=0).to_csv("mri.csv", index=False)
    roles = "--outcome group --case AD --control Control --adjust age --follow-up *_months --block volume_*"
    later = "--transfer sMCI,pMCI --conversion conversion_months --last-seen last_seen_months --times 12,24"
    assert "Detrended" in evopanel(f"opls mri.csv {roles} {later} -o out")
    assert len(pd.read_csv("out/tables/transfer.csv")) == 6
    assert evopanel("predict out/model.json mri.csv").startswith("subject,score,predicted")
    assert "probability" not in evopanel("validate out/models/covariate.json mri.csv")


def test_demo_prints_the_panel_both_aucs_and_the_verdict(evopanel):
    printed = evopanel("demo")
    assert all(
        part in printed for part in ("tau", "AUC: ", "Matched AUC", "95% interval", "The panel showed")
    )


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("--always agee", "Did you mean 'age'"),
        ("--max-features 0", "max_features"),
        ("-o clinic.csv/out", "Cannot write"),
    ],
)
def test_bad_input_gives_one_line(evopanel, extra, message):
    with pytest.raises(SystemExit, match=message) as stopped:
        evopanel(f"run {STUDY} {extra}")
    assert "\n" not in stopped.value.code


def test_each_help_has_an_example(evopanel):
    for name in cli.commands:
        assert f"  evopanel {name} " in evopanel(f"{name} --help")


def test_check_suggests_a_command_that_runs(evopanel):
    *_, line = evopanel("check clinic.csv").splitlines()
    assert line.strip() == f"evopanel run {STUDY} --site site -o out"


def test_check_shows_roles_groups_and_doubts(evopanel, clinic):
    clinic.loc[1, "diagnosis"], clinic.loc[clinic["diagnosis"] == "AD", "f"] = (
        "Contrl",
        [float("nan"), 15.5] * 20,
    )
    clinic.assign(centre=clinic.index % 4, id=clinic.index).to_csv("clinic.csv", index=False)
    printed = evopanel("check clinic.csv --outcome diagnosis --case AD --control Control --adjust age,centre")
    for part in (
        "120 rows, 12 columns",
        "40  cases (AD)",
        "79  controls (Control)",
        "Left out (an id or row number): 'id'",
        "Is 'centre' an amount or a code?",
        "Should 'sex' be in adjust?",
        "Is the label in row 3 a misspelling of 'Control'?",
        "One group lacks 'f'",
    ):
        assert part in printed


def saved(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "method", "settings"),
    [
        ("run", "find_panel", {"n_runs": 4, "population_size": 10, "outer_repeats": 1}),
        ("adjust", "compare_adjustments", {"groups": {"tests": ("a", "b")}, "n_splits": 10}),
        ("opls", "opls", {"n_permutations": 0, "outer_repeats": 1}),
    ],
)
def test_saved_settings_repeat_an_unseeded_run_exactly(evopanel, tmp_path, command, method, settings):
    study = ep.Study("clinic.csv", "diagnosis", "AD", "Control", adjust="age", missing=[-9, {"c": 99}])
    getattr(study, method)(**settings).save("first")
    evopanel(f"{command} --settings first/settings.toml -o second")
    assert saved(tmp_path / "first") == saved(tmp_path / "second")
    record = tomllib.loads((tmp_path / "first/settings.toml").read_text())["record"]
    assert record["data_sha256"] == [hashlib.sha256((tmp_path / "clinic.csv").read_bytes()).hexdigest()]


def test_options_win_over_settings_and_changed_data_are_noticed(evopanel, clinic, tmp_path):
    (tmp_path / "my.toml").write_text(
        'data = "clinic.csv"\noutcome = "diagnosis"\nmax-features = 3\nseed = 4'
    )
    evopanel(f"run --settings my.toml --case AD --control Control --max-features 1 {QUICK} -o out")
    result = json.loads((tmp_path / "out/result.json").read_text())
    assert (result["panel"], result["settings"]["random_state"]) == (["a"], 4)
    clinic[1:].to_csv("clinic.csv", index=False)
    with pytest.raises(SystemExit, match="has changed since"):
        evopanel("run --settings out/settings.toml")
    assert "39 cases" in evopanel("run clinic.csv --settings out/settings.toml")
    for line, message in {
        "max_feature = 3": "mean 'max_features'",
        'average_sides = "no"': "true or false",
    }.items():
        (tmp_path / "my.toml").write_text(line)
        with pytest.raises(SystemExit, match=message):
            evopanel(f"run {STUDY} --settings my.toml")


def test_costs_and_a_budget_give_a_front(evopanel, tmp_path):
    printed = evopanel(
        f"run {STUDY} {QUICK} --group lab=a --group lab=c --costs lab=30,b=5,*=0 --budget 32 -o out"
    )
    assert "AUC by budget" in printed
    assert pd.read_csv("out/tables/front.csv")["cost"].tolist() == [0, 5, 30]
    assert "What each budget buys" in (tmp_path / "out/report.html").read_text()
    assert (tmp_path / "out/figures/front.svg").exists()


def test_help_needs_no_scikit_learn():
    code = f"import sys; {COMMAND[2]}; assert 'sklearn' not in sys.modules"
    code += "; assert 'matplotlib' not in sys.modules"
    assert (
        b"predict"
        in subprocess.run([sys.executable, "-c", code, "--help"], capture_output=True, check=True).stdout
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_inside_an_outer_fold_exits_130_with_no_result(evopanel, tmp_path):
    line = f"run {STUDY} --n-runs 1000 --n-generations 20000 -o out".split()
    command = [*COMMAND[:2], f"import sys; sys.stderr.isatty = lambda: True; {COMMAND[2]}", *line]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stderr.readline()
            assert b"Validating" in process.stderr.read(12)
            process.send_signal(signal.SIGINT)
            out, _ = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 130
    assert not out
    assert not (tmp_path / "out").exists()


def test_the_settings_of_version_0_1_run_and_say_that_numbers_will_differ(evopanel, tmp_path):
    evopanel(f"run {STUDY} {QUICK} -o out")
    path = tmp_path / "out/settings.toml"
    old = path.read_text().replace("include_nuisances = true\n", "")
    path.write_text(old.replace(f'evopanel = "{ep.__version__}"', 'evopanel = "0.1.0"'))
    for data in ([], ["clinic.csv"]):
        done = subprocess.run([*COMMAND, "run", *data, "--settings", path], capture_output=True, text=True)
        assert "Matched AUC" in done.stdout
        assert "the numbers will differ" in done.stderr


def test_the_nuisances_can_be_kept_out_of_the_risk(evopanel, tmp_path):
    evopanel(f"run {STUDY} {QUICK} --no-include-nuisances -o out")
    evopanel("run --settings out/settings.toml -o again")
    assert "age" not in ep.load("again/model.json").coefficients.index


def test_predictions_of_version_0_1_are_overwritten_and_annotated_ones_are_not(evopanel, tmp_path):
    evopanel(f"run {STUDY} {QUICK} -o out")
    (tmp_path / "old.csv").write_text("probability,predicted,imputed,reason\n0.5,AD,,\n")
    evopanel("predict out/model.json clinic.csv -o old.csv")
    pd.read_csv("old.csv").assign(notes="seen").to_csv("old.csv", index=False)
    with pytest.raises(SystemExit):
        evopanel("predict out/model.json clinic.csv -o old.csv")
    assert "notes" in pd.read_csv("old.csv")


def test_the_command_that_check_suggests_is_safe(evopanel, clinic):
    rows = clinic.index
    clinic.assign(odor_id=4 + rows * 7 % 13, agedem=clinic["age"] + 5, phone=5_550_000 + rows**2).to_csv(
        "clinic.csv", index=False
    )
    assert f"evopanel run {STUDY} --site site --exclude agedem,phone -o out" in evopanel("check clinic.csv")
    samples = clinic.assign(donor=rows, age_at_death=99).loc[rows.repeat(2)].assign(sample_id=range(240))
    samples.to_csv("clinic.csv", index=False)
    assert f"evopanel run {STUDY} --subject donor --site site --exclude age_at_death -o out" in evopanel(
        "check clinic.csv"
    )


def test_check_names_a_table_on_its_side(evopanel, clinic):
    clinic.rename(index="s{}".format).T.to_csv("clinic.csv")
    printed = evopanel("check clinic.csv")
    assert "lie on its side" in printed
    assert f"evopanel run {STUDY}" in printed


def test_the_questions_of_a_clinic_run_and_repeat_from_the_settings(evopanel, clinic, tmp_path):
    assert "--site site" in evopanel("check clinic.csv")
    asked = "--site site --ratio ab=a,b --rival old=c,d --sensitivity 0.95 --prevalence 0.1 --predictions"
    printed = evopanel(f"run {STUDY} {QUICK} {asked} -o out")
    assert "AUC at a new site" in printed
    assert "Against old" in printed
    assert len(pd.read_csv("out/tables/predictions.csv")) == 120
    assert evopanel("run --settings out/settings.toml -o again") == printed.replace("out/", "again/").replace(
        "to out", "to again"
    )
    clinic.assign(site="south").to_csv("south.csv", index=False)
    evopanel("adapt out/model.json south.csv --prevalence 0.1 -o south.json")
    assert "this site" not in evopanel("predict south.json south.csv")
    with pytest.raises(SystemExit, match="overwritten"):
        evopanel("adapt out/model.json --prevalence 0.1 -o out/model.json")


def test_visits_go_to_a_report_by_the_suggested_command(evopanel, clinic):
    last = clinic.assign(month=6 + clinic.index % 30, diagnosis=clinic["diagnosis"].replace("Control", "MCI"))
    visits = pd.concat([clinic.assign(month=0, diagnosis="MCI"), last]).drop(columns="site")
    visits.to_csv("visits.csv", index_label="id")
    evopanel(
        "conversions visits.csv --subject id --time month --diagnosis diagnosis --start MCI --to AD -o p.csv"
    )
    [command] = [line for line in evopanel("check p.csv").splitlines() if "evopanel run" in line]
    assert "--outcome status --case converted --control censored --time time" in command
    assert "C-index" in evopanel(f"{command.split('evopanel ')[1]} {QUICK}")
