import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from runs import collection, square
from signsplit.report.page import write_report

SCRIPT = "</script><script>document.title='run'</script>"
IMAGE = '"><img src=x onerror=alert(1)>'
BREAKOUT = "</title></svg><iframe>"
LONG = "https://example.org/" + "W" * 150
# A4 within the page's margins, in CSS pixels.
PRINTED_WIDTH = 703

# What lies beyond the page's sides, or is clipped by its own box. A timeline's bar may be narrower
# than the number on it.
CUT_OFF = """() => [...document.body.querySelectorAll(":not(.life i, svg, svg :not(text))")]
    .filter((e) => {
        const box = e.getBoundingClientRect();
        const clips = getComputedStyle(e).overflow != "visible";
        const clipped = clips && (e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight);
        return box.width && (box.left < 0 || box.right > innerWidth + 0.5 || clipped);
    })
    .map((e) => e.outerHTML.slice(0, 100))"""


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def visit(browser):
    """Open a folder's report, which may neither fail nor ask for anything."""
    faults = []

    def visit(out, **options):
        url, page = Path(write_report(out)).as_uri(), browser.new_page(**options)
        page.on("request", lambda request: request.url == url or faults.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(str(fault)))
        page.goto(url)
        return page

    yield visit
    assert faults == []


@pytest.fixture
def crowded(publish):
    """Every section, with all columns, long ids and long numbers."""
    for seed in (0, 1):
        rows = collection(23 - seed, nodes=8, rows=20, seed=seed)
        rows = [(LONG + g, f"{u}{LONG}", f"{v}{LONG}", w * 1234567.5) for g, u, v, w in rows]
        rows.append(("bad", LONG, "b", np.nan))
        out = publish(rows, series=True, null_samples=2, triangles=True)
    return out


def test_finding_a_node_and_a_graph(publish, visit):
    rows = square("spring", 1.0, ["ann", "bo", "cy", "Zoë"])
    rows += square("summer", -1.0, ["ann", "bo", "cy", "Zoë"])
    page = visit(publish(rows, series=True))
    box, results = page.get_by_label("Find a graph or a node"), page.locator("#results button")
    box.fill("zoe")
    expected = ["Zoë is in camp +1 of spring", "Zoë is in camp \u22121 of summer"]
    assert results.all_inner_texts() == expected
    node = page.locator("#members details").last.get_by_text("Zoë")
    assert not node.is_visible()
    results.last.click()
    assert node.is_visible()
    assert 0 < node.bounding_box()["y"] < page.viewport_size["height"]
    box.fill("SPR")
    assert results.all_inner_texts() == ["Graph spring"]
    box.fill("nobody")
    assert page.get_by_role("status").inner_text() == "0 found on this page."


def test_markup_in_ids_stays_text(publish, visit):
    nodes = [IMAGE, BREAKOUT, "c", SCRIPT]
    for sign in (1.0, -1.0):
        rows = square(SCRIPT, sign, nodes) + square(BREAKOUT, -sign, nodes)
        out = publish([*rows, (IMAGE, SCRIPT, "b", np.nan)], series=True)
    page = visit(out)
    page.get_by_label("Find a graph or a node").fill("<")
    assert {SCRIPT, IMAGE, BREAKOUT} == set(page.locator("#results bdi").all_text_contents())
    assert page.title().startswith("signsplit report")
    assert page.locator("img, iframe, link, object, [src], [onerror]").count() == 0
    assert page.locator("script").count() == 1


def test_nothing_is_cut_off_on_a_screen(crowded, visit):
    page = visit(crowded)
    page.locator("details").evaluate_all("(all) => all.forEach((each) => (each.open = true))")
    for width in (390, 900):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(CUT_OFF) == [], width


def test_a_print_holds_what_is_folded_away_even_without_scripts(crowded, visit):
    page = visit(crowded, java_script_enabled=False)
    page.set_viewport_size({"width": PRINTED_WIDTH, "height": 1000})
    hidden = "(all) => all.filter((each) => !each.checkVisibility()).length"
    assert page.locator("bdi, td").evaluate_all(hidden) > 0
    page.emulate_media(media="print")
    assert page.locator("bdi, td").evaluate_all(hidden) == 0
    assert page.evaluate(CUT_OFF) == []
