"""report.html in a real browser, for a run whose every text tries to be markup."""

import re

import pytest

from tests.support import parity
from tests.support.servers import ScriptedModel, serving
from tests.support.workspace import Workspace

pytest.importorskip("playwright", reason="playwright comes with the `test` extra")
from benchmarks.browser import PROGRAM, chromium

pytestmark = pytest.mark.skipif(PROGRAM is None, reason="chromium is not on PATH; .ci/run installs it")

MARKUP = "</script></pre><script>window.ran = 1</script><img src=http://127.0.0.1:9/x onerror=window.ran=1><!--<script>"
BASELINE = f"Say whether the parcel's number is odd or even. {MARKUP}\n"
BETTER = f"Say whether the box's number is odd or even. {MARKUP}\n\n{parity.RULE} <b>Always.</b>\n"
BROKEN = "Parcel 118 "


def answer(call):
    if call.model == "proposer":
        return f"```\n{BETTER}```"
    if BROKEN in call.text and BETTER in call.text:
        return MARKUP
    return parity.answer(call) if BETTER in call.text else "even"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    workspace = Workspace.create(tmp_path_factory.mktemp("page"))
    with serving(ScriptedModel(answer)) as server:
        parity.use_parity(workspace, server, {"search.seeds": [7]})
        workspace.write("prompts/triage/v1.txt", BASELINE)
        cases = parity.cases()
        cases[18] |= {"input": f"{BROKEN}{MARKUP}", "id": MARKUP}
        workspace.write_cases(cases)
        workspace.commit()
        workspace.cli("run")
    return workspace


@pytest.fixture(scope="module")
def browser(project):
    """After the run, since both want this thread's event loop."""
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser, project):
    """Fails the test if the page asks for anything but itself, or logs an error."""
    address, events = (project.root / "out/report.html").as_uri(), []
    page = browser.new_page(offline=True)
    page.set_default_timeout(60_000)
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(str(error)))
    page.goto(address)
    yield page
    page.close()
    assert events == [address]


def listed(page):
    return page.locator(".case .badge").all_inner_texts()


def test_the_filters_narrow_the_cases(page):
    page.select_option("#split", "validation")
    assert sorted(listed(page)) == ["broken"] + ["fixed"] * 8 + ["passing"] * 7
    page.click("button[value=fixed]")
    assert listed(page) == ["fixed"] * 8
    page.fill("#text", "PARCEL 121")
    assert page.locator(".case .input").all_inner_texts() == ["Parcel 121 has arrived"]
    page.click("button[value=broken]")
    assert page.inner_text("#case-list") == "No case matches."
    page.fill("#text", "")
    assert listed(page) == ["broken"]
    page.select_option("#trial", "baseline")
    page.click("button[value=failing]")
    assert listed(page) == ["failing"] * 8


def test_a_long_list_comes_in_pages(page):
    assert len(listed(page)) == 20
    page.click("#more")
    assert len(listed(page)) == int(page.inner_text("button[value=all] span")) > 20
    assert page.is_hidden("#more")


def test_markup_in_a_prompt_a_case_or_an_output_stays_text(page):
    page.click("button[value=broken]")
    page.click(".case summary")
    assert page.locator(".case pre").all_inner_texts() == [f"{BROKEN}{MARKUP}", "even", "even", MARKUP]
    assert [grade[:8] for grade in page.locator(".grade").all_inner_texts()] == ["equals 1", "equals 0"]
    assert MARKUP in page.inner_text(".diff")
    assert page.text_content("#about pre") == BETTER
    assert page.evaluate("window.ran") is None
    assert page.locator("img, pre b, main script").count() == 0


def test_the_policy_stops_a_script_that_got_in_anyway(browser, project, tmp_path):
    (file := tmp_path / "edited.html").write_text(
        project.read("out/report.html").replace("<main>", "<main><script>window.ran = 1</script>"), "utf-8"
    )
    page = browser.new_page(offline=True)
    page.goto(file.as_uri())
    assert listed(page)
    assert page.evaluate("window.ran") is None


def test_the_interval_is_drawn_to_scale(page, project):
    scores = project.json("out/manifest.json")["scores"]

    def x(selector, name):
        return float(page.get_attribute(f"#interval {selector}", name).rstrip("%"))

    zero = x(".bar", "x1")
    scale = (x(".dot", "cx") - zero) / scores["gain"]
    drawn = [(x(".span", end) - zero) / scale for end in ("x1", "x2")]
    assert drawn == pytest.approx(scores["paired_ci_vs_baseline"], abs=0.001)
    assert page.inner_text("#verdict") == "proposed"
    assert "chosen" in page.text_content("#by-length svg")


def test_only_the_words_that_differ_are_marked(page):
    assert page.locator("del").all_inner_texts() == ["parcel's"]
    assert [text.strip() for text in page.locator("ins").all_inner_texts()] == [
        "box's",
        f"{parity.RULE} <b>Always.</b>",
    ]


def test_a_node_of_the_lineage_opens_its_trial(page):
    page.select_option("#trial", "baseline")
    page.click("#lineage .node.winner")
    assert page.inner_text("#about pre").strip() == BETTER.strip()


def test_it_follows_the_colour_scheme_and_fits_a_phone(page):
    def brightness():
        return sum(
            map(int, re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor")))
        )

    light = brightness()
    page.emulate_media(color_scheme="dark")
    assert brightness() < 100 < 700 < light
    page.set_viewport_size({"width": 360, "height": 700})
    page.click(".case summary")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
