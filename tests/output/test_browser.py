"""The reports, as files opened in a real browser."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from support import reported
from support.studies import quick

# A4, less the report's margins, in CSS pixels.
PRINTED_WIDTH = 672


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, and fails the test on any message to the console or request for anything else."""
    page, path, complaints, requests = browser.new_page(offline=True), tmp_path / "report.html", [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("request", lambda request: requests.append(request.url))

    def opened(files):
        path.write_text(files["report.html"], encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert complaints == []
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]


@pytest.mark.parametrize("kind", reported.KINDS)
def test_a_report_shows_its_figures_and_names_and_fits_screen_and_paper(show, kind):
    page = show(reported.files(kind))
    assert page.evaluate("document.images.length > 2 && [...document.images].every(one => one.naturalWidth)")
    assert page.locator("b, i, u").count() == 0
    assert page.locator("script").count() == (kind in ("panel", "follow-up"))
    for switch in page.locator("summary").all():
        switch.click()
    text = page.inner_text("body")
    assert reported.EVENT in page.title()
    assert kind == "validation" or [name for name in reported.FEATURES if name not in text] == []
    for media, width in (("screen", 1200), ("screen", 360), ("print", PRINTED_WIDTH)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width, media


def test_a_folded_section_opens_at_a_click_and_is_always_printed(show):
    page = show(reported.files("panel"))
    equation, methods = page.locator("pre"), page.get_by_text("The analysis used evopanel")
    assert not equation.is_visible()
    page.locator("summary", has_text="Equation").click()
    assert equation.is_visible()
    assert not methods.is_visible()
    page.emulate_media(media="print")
    assert methods.is_visible()


def test_a_right_to_left_name_leaves_the_equation_in_order(show):
    page = show(reported.files("panel"))
    page.locator("summary", has_text="Equation").click()
    name, number = page.evaluate(
        """() => {
            const name = document.querySelector("pre bdi"), number = new Range();
            number.setStart(name.nextSibling, 5);
            number.setEnd(name.nextSibling, 8);
            return [name, number].map(one => one.getBoundingClientRect().left);
        }"""
    )
    assert name < number


def typed(model):
    return list(dict.fromkeys(model._new_rows.inputs + model.adjust))


def calculate(page, model, person):
    """Enters one person as the page's own events would. Returns the risk, or NaN, and the notes."""
    texts = ["" if value != value else str(value) for value in person[typed(model)]]
    risk, notes = page.evaluate(
        """texts => {
            document.querySelectorAll("#calculator label > *").forEach((control, at) => {
                const option = [...control.options ?? []].find(one => one.text === texts[at]);
                control.value = control.options ? option.value : texts[at];
                control.dispatchEvent(new Event("input", {bubbles: true}));
            });
            const [risk, notes] = document.getElementById("answer").children;
            return [risk.dataset.probability, notes.textContent];
        }""",
        texts,
    )
    return float(risk or "nan"), notes


@pytest.mark.parametrize("kind", ["panel", "follow-up"])
def test_the_calculator_agrees_with_predict(show, kind):
    model, page, people = reported.result(kind).model, show(reported.files(kind)), reported.table()
    changes = [{}] * 20 + [{name: np.nan} for name in typed(model)]
    changes += [dict.fromkeys(reported.FEATURES[start::3], np.nan) for start in range(3)]
    changes += [dict.fromkeys(reported.FEATURES, np.nan), {"$a_1$": 777}, {reported.AGE: 777}]
    for name in ("$a_1$", "_hidden", reported.AGE):
        edges = np.ravel(model._contents.ranges[name].accepted)
        values = [*edges, *(edges - 1e-6), *(edges + 1e-6), 0, -7, -999, 1e9]
        changes += [{name: value} for value in values]
    outcomes = []
    for at, change in enumerate(changes):
        person = people.iloc[[at]].assign(**change)
        expected = model.predict(person).iloc[0]
        risk, notes = calculate(page, model, person.iloc[0])
        assert risk == pytest.approx(expected["probability"], rel=1e-9, nan_ok=True), change
        if not expected["reason"]:
            assert f"Zone: {expected['zone']}." in notes
            said, called = (
                ("test is positive", reported.EVENT) if kind == "panel" else ("is above", "above cut-off")
            )
            assert (said in notes) == (expected["predicted"] == called)
            assert [name for name in model.panel if f"{name} is missing" in notes] == [
                name for name in expected["imputed"].split("; ") if name
            ]
            assert notes.count("Caution:") == sum(map(expected["caution"].count, ("beyond", "this site")))
        outcomes.append(np.isnan(risk))
    assert 15 < sum(outcomes) < len(outcomes) - 30


def test_typing_gives_a_risk_and_a_decimal_comma_gives_none(show, clinic):
    result = quick(clinic, {"method": "published"})
    page, person = show(result._files()), clinic.iloc[[1]]
    assert page.inner_text("#risk") == "No risk yet"
    for name in result.panel:
        page.get_by_label(name, exact=True).fill(str(person[name].item()))
    assert (
        page.inner_text("#risk")
        == f"Risk of being a case (AD): {result.model.predict(person)['probability'].item():.1%}"
    )
    page.get_by_label(result.panel[0], exact=True).fill("15,5")
    assert page.inner_text("#risk") == "No risk yet"
    assert "must be a plain number" in page.inner_text("#notes")


def test_the_calculator_of_a_model_without_signal_says_so(show, clinic):
    result = quick(clinic.drop(columns=["a", "b"]))
    assert "found no signal" in calculate(show(result._files()), result.model, clinic.iloc[0])[1]
