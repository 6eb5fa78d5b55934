"""The page, as headless Chromium shows it."""

import json
import re

import pytest

from browser import CHROMIUM, Browser
from flawed import FLAWED, HOSTILE, hostile_spec
from harness import SANITIZED

BOTH = [*FLAWED[:-1], "cpu,flawed"]

SUITE = """
    op: relu
    cases:
      - name: rows
        link: https://example.org/?a&b
        matrix: {n: [8, 80, 83, 85]}
        inputs: {x: {shape: [20, $n]}}
        options: {flaw: tail}
      - {name: dies, inputs: {x: {shape: [4]}}, options: {flaw: crash, words: oh dear}}
      - {name: later, inputs: {x: {shape: [4]}}, skip: not today}
      - name: known
        inputs: {x: {shape: [9]}}
        options: {flaw: tail}
        rules: [{when: {impl: flawed}, xfail: a tail}]
"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if SANITIZED:
        pytest.skip("the page is the same in both builds")
    if not CHROMIUM:
        pytest.skip("there is no Chromium")
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def show(browser, opspec):
    """Opens the page of a run. Whatever a test then does, it must not err or load anything."""

    def show(spec, *flags):
        outcome = opspec.run_spec(spec, *flags, "--html", "page.html")
        browser.open(opspec.folder / "page.html")
        return outcome

    yield show
    assert browser.complaints == []
    assert [url.split("#")[0] for url in browser.requests] == [
        (opspec.folder / "page.html").as_uri()
    ]


def rows(browser):
    return browser.each("#rows [role=rowheader]", "node.title.split('::')[1]")


def chosen(browser):
    return browser.each("#details dd")[0].split("::")[1]


def test_the_grid_has_every_result_and_each_status_a_shape(browser, show):
    outcome = show(SUITE, *BOTH)
    assert browser.text("#verdict") == "✗ FAILED"
    assert "FAILED: " + browser.text("#outcome") == outcome.stdout.splitlines()[-1]
    assert browser.each("[role=columnheader] b") == ["Case", "cpu", "flawed"]
    assert rows(browser) == [result["id"][11:-4] for result in outcome.results[::2]]
    statuses = browser.each("[role=gridcell] .unseen")
    assert statuses == [result["status"] for result in outcome.results]
    marks = browser.each("[role=gridcell] .mark")
    assert len(set(statuses)) == len(set(marks)) == len(set(zip(statuses, marks, strict=True))) == 5


def test_a_failure_shows_its_diagnosis_spec_command_and_picture(browser, show):
    failure = show(SUITE, *BOTH).results[5]
    assert chosen(browser) == "rows[n=83]@flawed"
    assert browser.text(".diagnosis") == failure["diagnosis"]
    assert browser.text("#message") + "\n" + failure["diagnosis"] == failure["message"]
    assert browser.text("#rerun") == failure["rerun"]
    assert "    matrix: {n: [8, 80, 83, 85]}\n" in browser.each("#excerpt span")
    assert browser.each("#details a", "node.href") == ["https://example.org/?a&b"]
    assert browser.each(".picture svg", "node.ariaLabel")[1:] == [
        "Along axis 0, wrong throughout",
        "Along axis 1, wrong within 80–82",
    ]
    wrong = browser.each(".picture svg:first-of-type .wrong title")
    assert wrong[-1] == "axis 0 at 19, axis 1 at 81–82: all wrong"
    assert len(wrong) == 2 * 20


def test_filters_and_search(browser, show):
    show(SUITE, *BOTH)
    for search, found in [
        ("n=8", ["rows[n=8]"]),
        ("OH DEAR", ["dies"]),
        ("rows -n=80 -mismatch @flawed", ["rows[n=8]"]),
        ("spec.yaml::rows[n=85]@cpu", ["rows[n=85]"]),
        ("nowhere", []),
    ]:
        browser.choose("#search", search)
        assert rows(browser) == found
    browser.choose("#search", "")
    browser.click("#statuses [value=error]")
    browser.click("#statuses [value=xfail]")
    assert rows(browser) == ["dies", "known"]
    assert browser.text("#shown") == "2 of 14 results"
    browser.choose("#impl", "cpu")
    assert rows(browser) == []


def test_a_kind_of_failure_is_a_filter(browser, show):
    show(SUITE, *BOTH)
    assert browser.each("#kinds .count") == ["2", "1"]
    assert browser.text("#kinds .contrast") == "only with n=83, 85; passes have n=8, 80"
    browser.click("#kinds [value='0']")
    assert rows(browser) == ["rows[n=83]", "rows[n=85]"]


def test_the_keyboard_reaches_everything(browser, show):
    show(SUITE, *BOTH)
    for keys, result in [
        (["n"], "rows[n=85]@flawed"),
        (["n", "n", "p"], "dies@flawed"),
        (["Home", "ArrowLeft", "ArrowDown"], "rows[n=80]@cpu"),
        (["End"], "known@cpu"),
        (["/", *"n=85", "Enter", "ArrowRight"], "rows[n=85]@flawed"),
    ]:
        browser.press(*keys)
        assert chosen(browser) == result
    active = browser.evaluate("document.activeElement.getAttribute('aria-activedescendant')")
    assert browser.each("[aria-selected=true]", "node.id") == [active]
    browser.press("Enter", "Tab", "Tab", "Enter")
    assert browser.evaluate("getSelection().toString()") == browser.text("#rerun")
    browser.press("Escape")
    assert browser.evaluate("document.activeElement.id") == "grid"


def test_an_address_names_a_result(browser, show, opspec):
    show(SUITE, *BOTH)
    browser.press("Home", "ArrowDown")
    change = "new Promise(function wait(done) {{ {0} ? done({0}) : setTimeout(wait, 20, done) }})"
    fragment = browser.evaluate(change.format("location.hash.match(/.*n=80.*/)?.[0]"))
    browser.open(opspec.folder / "page.html", fragment)
    assert chosen(browser) == "rows[n=80]@flawed"


def test_passes_show_how_close_they_came(browser, show):
    spec = """
        op: relu
        matrix: {slack: [40, 1.25, 4]}
        inputs: {x: {shape: [9], fill: {constant: 2}}}
        options: {flaw: tail}
        tolerance: {atol: $slack, rtol: 0}
    """
    show(spec, *FLAWED)
    assert browser.text(".closeness") == "to 80%"
    browser.choose("#order", "closest")
    assert rows(browser) == ["relu[slack=1.25]", "relu[slack=4]", "relu[slack=40]"]
    assert browser.text(".meter") == "Its worst error is 80% of the bound."


def test_timings_stand_in_the_grid_and_side_by_side(browser, show):
    spec = "{op: relu, inputs: {x: {shape: [4096]}}}"
    timings = [result["timing"] for result in show(spec, *BOTH, "--bench").results]
    assert browser.each("#timings th[scope]") == ["cpu", "flawed"]
    medians = browser.each("#timings td:nth-of-type(2)")
    for timing, median, cell in zip(timings, medians, browser.each("[role=gridcell]"), strict=True):
        number, unit = median.split()
        seconds = float(number) * {"s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}[unit]
        assert seconds == pytest.approx(timing["median"], rel=0.01)
        assert median in cell


def test_a_stored_report_gives_the_same_pages_without_its_spec(opspec):
    opspec.run_spec(SUITE, *BOTH, "--html", "run.html", "--markdown", "run.md")
    (opspec.folder / "spec.yaml").unlink()
    opspec("merge", "report.json", "--html", "merged.html", "--markdown", "merged.md")
    for ending in ["md", "html"]:
        run, merged = [(opspec.folder / f"{by}.{ending}").read_text() for by in ["run", "merged"]]
        merged = merged.replace('"merged_from":["report.json"],', "")
        assert re.sub(r" in [\d.]+ s", "", run) == re.sub(r" in [\d.]+ s", "", merged)
    assert '"error_map":{' in merged
    assert '"excerpt":"1 | op: relu' in merged


def test_it_follows_the_readers_scheme(browser, show):
    show(SUITE, *BOTH)
    colours = []
    for scheme in ["dark", "light"]:
        browser.prefer(scheme)
        colours += browser.each("body", "getComputedStyle(node).backgroundColor")
    assert colours == ["rgb(20, 23, 28)", "rgb(255, 255, 255)"]


def test_hostile_text_stays_text(browser, show):
    results = show(hostile_spec("refuse"), *FLAWED).results
    assert browser.each("script", "0") == [0] * 7
    for result in results:
        assert browser.text("#message") == result["message"]
        assert browser.text("#rerun") == result["rerun"]
        assert {result["id"], result["description"], result["link"]} <= set(browser.each("dd"))
        assert browser.each("img, a") == []
        browser.press("n")
    assert HOSTILE[0] in browser.text("#kinds")


def test_a_run_without_results_has_a_page(browser, show):
    show(SUITE, *BOTH, "-k", "nowhere")
    assert browser.text("#verdict") == "! NOT CHECKED"
    browser.press("n", "End", "ArrowRight")
    assert browser.text("#shown") == "0 results"


def test_a_large_run_is_small_and_draws_only_what_is_in_view(browser, opspec):
    spec = """
        op: relu
        matrix: {a: {from: 1, to: 200}, b: {from: 1, to: 100}}
        inputs: {x: {shape: [2], fill: {ramp: [$a, $b]}}}
    """
    page = opspec.folder / "page.html"
    opspec("run", opspec.write("spec.yaml", spec), "--impl", "cpu", "--html", page)
    assert page.stat().st_size < 20_000 * 60
    browser.open(page)
    assert browser.text("#shown") == "20,000 results"
    browser.press("End")
    assert rows(browser)[-1] == "relu[a=200,b=100]"
    assert len(rows(browser)) < 40
    [cell] = browser.each("[aria-selected=true]", "node.getBoundingClientRect().bottom")
    [grid] = browser.each("#grid", "node.getBoundingClientRect().bottom")
    assert grid - 5 < cell <= grid


def test_the_data_are_json_that_cannot_end_their_script(opspec):
    opspec.run_spec(hostile_spec("double"), *FLAWED, "--html", "page.html")
    page = (opspec.folder / "page.html").read_text()
    data = page.split('id="data">')[1].split("<")[0]
    items = json.loads(data)
    assert sum(isinstance(item, list) for item in items) == 2 * len(HOSTILE)
    assert "<b>FAILED</b>: 14 fail (14 mismatch)" in page
