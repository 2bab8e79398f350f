"""The README, the manual and the examples do what they say.

A page's blocks run in order, in one namespace and one folder. A `text` block is the output of the block
before it, a block with a title is a file, and one under a "not run" comment is only compiled. One without
a language is a drawing.
"""

import os
import re
import runpy
import shlex
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import evopanel as ep
from evopanel._cli import main
from evopanel._search.methods.best import Best
from evopanel._search.methods.consensus import Consensus
from evopanel._search.methods.published import Published
from evopanel._validation.evaluator import OuterFolds

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
EXAMPLES = sorted(ROOT.glob("examples/*.py"))
# These lines build, install or time the package.
SET_UP = ("make ", "pip ", "python benches/")
PAPER_ITEMS = {
    "Johnson et al. (2014)": {"Table": 9, "Figure": 6},
    "Koikkalainen et al. (2012)": {"Table": 6, "Figure": 6},
    "Falahati et al. (2016)": {"Table": 5, "Figure": 1, "Supplement": 3},
}
FENCE = re.compile(
    r'(?:<!-- not run: (?P<excuse>[^\n]+) -->\n)?^```(?P<language>\w*)(?: title="(?P<file>[^"]+)")?\n'
    r"(?P<code>.*?)^```$",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Block:
    excuse: str | None
    language: str
    file: str | None
    code: str


def blocks(text):
    found = [Block(**match.groupdict()) for match in FENCE.finditer(text)]
    assert 2 * len(found) == text.count("```"), "A block is indented, or is not closed."
    return found


def paper_rows(section):
    """The cells of the table of calls."""
    table = section.split("| In the paper | Content | Call |\n|---|---|---|\n")[1].split("\n\n")[0]
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines()]


def paper_sections():
    """The opening of the page, and each paper's part of it."""
    opening, *sections = PAGES["papers.md"].split("\n## ")
    return opening, {section.split("\n")[0]: section for section in sections}


@pytest.fixture(scope="module")
def files():
    """The files that the pages name, by name."""
    cohort = ep.make_cohort(60, random_state=0)
    people = cohort[cohort["group"].isin(["AD", "Control"])].rename(columns={"group": "diagnosis"})
    clinic = people.filter(regex=r"^(diagnosis|age|sex|apoe4)$|_0[1-3]$")
    tables = {
        "mri.csv": cohort,
        "clinic.csv": clinic[:80],
        "other_hospital.csv": clinic[80:],
        "new.csv": clinic[80:].drop(columns="diagnosis"),
        "people.csv": people[["subject", "diagnosis", "age"]].rename(columns={"subject": "id"}),
    }
    freesurfer = {
        "lh.tsv": {"subject": "lh.aparc.thickness", "thickness_01": "lh_entorhinal_thickness"},
        "rh.tsv": {"subject": "rh.aparc.thickness", "thickness_02": "rh_entorhinal_thickness"},
        "aseg.tsv": {
            "subject": "Measure:volume",
            "volume_01": "Left-Amygdala",
            "volume_02": "Right-Amygdala",
        },
    }
    tables |= {name: people[list(names)].rename(columns=names) for name, names in freesurfer.items()}
    texts = {
        name: table.to_csv(index=False, sep="\t" if name.endswith("tsv") else ",")
        for name, table in tables.items()
    }
    study = ep.Study(clinic[:80], "diagnosis", "AD", "Control", adjust=["age", "sex"])
    return texts, study.find_panel(n_runs=4, outer_repeats=1, random_state=0).model


@pytest.fixture
def folder(files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in files[0].items():
        Path(name).write_text(text, "utf-8")


def with_fewer(defaults, fewer, *arguments, **named):
    return defaults(*arguments, **named) | fewer


@pytest.fixture
def short(monkeypatch):
    """Fewer runs and outer folds, wherever a call leaves them to the defaults."""
    for method, runs, generations in ((Consensus, 6, 4), (Published, 6, 20), (Best, 2, 10)):
        fewer = {"n_runs": runs, "n_generations": generations}
        monkeypatch.setattr(method, "defaults", partial(with_fewer, method.defaults, fewer))
    usual = OuterFolds.of
    monkeypatch.setattr(
        OuterFolds, "of", lambda people, folds, repeats, **_: usual(people, folds or 3, repeats or 1)
    )


@pytest.fixture
def scheduler(monkeypatch):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        monkeypatch.setenv("SCHEDULER", cluster.scheduler_address)
        yield


def run_shell(code, monkeypatch):
    for line in code.replace("\\\n", " ").splitlines():
        words = shlex.split(os.path.expandvars(line), comments=True)
        if words[:1] == ["evopanel"]:
            monkeypatch.setattr(sys, "argv", words)
            main()
        else:
            assert not words or line.startswith(SET_UP), f"Nothing runs {line!r}."


@pytest.mark.parametrize("page", [name for name in PAGES if blocks(PAGES[name]) and name != "papers.md"])
def test_a_page_runs_and_prints_what_it_shows(page, files, folder, request, monkeypatch, capsys):
    own, namespace, printed = blocks(PAGES[page]), {"__name__": "__main__"}, None
    if all(block.language != "text" for block in own):
        request.getfixturevalue("short")
    if "$SCHEDULER" in PAGES[page]:
        request.getfixturevalue("scheduler")
    if page == "model.md":
        files[1].save("out/model.json")
    for block in own:
        if block.file:
            Path(block.file).write_text(block.code, "utf-8")
        elif block.language == "text":
            # A page wraps long lines.
            assert block.code.split() == printed.split()
        elif block.language == "sh":
            run_shell(block.code, monkeypatch)
        elif block.language:
            assert block.language == "python"
            code = compile(block.code, page, "exec")
            if not block.excuse:
                exec(code, namespace)
        printed = capsys.readouterr().out


def test_only_the_slurm_recipe_is_not_run():
    excused = [(page, block.excuse) for page, text in PAGES.items() for block in blocks(text) if block.excuse]
    assert excused == [("clusters.md", "needs SLURM")]


def test_the_readme_starts_with_two_commands_for_every_system():
    assert blocks(PAGES["README.md"])[0].code.splitlines() == ["pip install .", "evopanel demo -o out"]


@pytest.mark.parametrize("paper", PAPER_ITEMS)
def test_each_table_and_figure_of_a_paper_has_one_row(paper):
    sections = paper_sections()[1]
    assert list(sections) == list(PAPER_ITEMS)
    items = [item for item, _, _ in paper_rows(sections[paper]) if item != "Method"]
    listed = [(item.split()[0].rstrip("s"), int(n)) for item in items for n in re.findall(r"\d+", item)]
    expected = [(kind, n + 1) for kind, count in PAPER_ITEMS[paper].items() for n in range(count)]
    assert sorted(listed) == sorted(expected)


def has_content(value):
    if isinstance(value, Figure):
        return any(axes.has_data() for axes in value.axes)
    if isinstance(value, list | tuple | dict):
        return bool(value) and all(map(has_content, value.values() if isinstance(value, dict) else value))
    return not callable(value) and np.asarray(pd.notna(value)).any()


@pytest.mark.parametrize("paper", PAPER_ITEMS)
def test_each_call_for_a_paper_gives_something(paper, folder, short):
    (opening, sections), namespace = paper_sections(), {}
    for block in blocks(opening + sections[paper]):
        exec(block.code, namespace)
    for item, content, calls in paper_rows(sections[paper]):
        assert content, item
        assert re.fullmatch(r"`[^`]+`(, `[^`]+`)*", calls), f"{item} needs a call, and nothing else."
        for call in re.findall(r"`([^`]+)`", calls):
            assert has_content(eval(call, namespace)), call


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_runs(script, folder, short):
    runpy.run_path(str(script), run_name="__main__")
    assert Path("out", script.stem, "report.html").is_file()


def test_each_paper_has_an_example():
    assert {path.stem for path in EXAMPLES} == {re.sub(r" et al\. |[()]", "", n).lower() for n in PAPER_ITEMS}


def test_the_api_page_has_every_public_name():
    listed = re.findall(r"^::: evopanel\.(\w+)", PAGES["api.md"], re.MULTILINE)
    assert set(listed) == set(ep.__all__) - {"__version__"}


def test_the_readme_links_every_page_and_nothing_absent():
    links = {ROOT / link for link in re.findall(r"\]\(([^)#:]+)[)#]", PAGES["README.md"])}
    assert links >= set(ROOT.glob("docs/*.md"))
    assert [link for link in links if not link.exists()] == []


def test_every_public_name_has_a_type():
    stub = Path(ep.__file__).with_suffix(".pyi").read_text()
    assert sorted(re.findall(r" as (\w+)", stub)) == ep.__all__
