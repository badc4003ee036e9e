"""The report in a real browser."""

import shutil
from pathlib import Path

import pytest

from tests.browse.tables import IDS, LINKS, SCRIPT, publish_solar_wiki
from wikidump.browse.report import write_report

playwright = pytest.importorskip("playwright.sync_api", reason="needs the playwright package")

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture(scope="module")
def report_url(tmp_path_factory):
    out = publish_solar_wiki(tmp_path_factory.mktemp("two"))
    long = [("Sun", n, f"Part_{n}", "Moon", 1.0, 1) for n in range(1, 23)]
    publish_solar_wiki(out, links=LINKS + long, ids=IDS, wiki="hewiki")
    return Path(write_report(out)).as_uri()


@pytest.fixture
def page(browser, report_url):
    """The report at a phone's width. Whatever a test does, it logs nothing and fetches nothing."""
    page = browser.new_page(viewport={"width": 360, "height": 740}, offline=True)
    errors, requests = [], []
    for event in "console", "pageerror", "dialog":
        page.on(event, lambda error: errors.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report_url)
    yield page
    page.close()
    assert errors == []
    assert requests == [report_url]


def search_articles(page, text, wiki="enwiki"):
    page.fill(f"#{wiki} input", text)
    return page.locator(f"#{wiki} .result h3 bdi").all_text_contents()


def test_searching(page):
    assert search_articles(page, "MÓON") == ["Moon", "Earth"]
    assert page.locator("#enwiki .match bdi").all_text_contents() == ["Moon"]
    assert search_articles(page, "orbit & tilt") == ["Earth"]
    assert search_articles(page, "q6") == search_articles(page, "מבנה") == ["שמש"]
    assert search_articles(page, "(.*") == []
    assert page.text_content("#enwiki [role=status]") == "Found in 0 of 5 articles."
    assert search_articles(page, "ac/dc") == ["AC/DC?"]
    links = page.locator("#enwiki h3 a").evaluate_all("links => links.map(a => a.href)")
    assert links == ["https://en.wikipedia.org/wiki/AC/DC%3F", "https://www.wikidata.org/wiki/Q8"]


def test_showing_more(page):
    sun = page.locator("#hewiki .result").first
    sun.get_by_text("15 more sections").click()
    assert sun.locator(".row").count() == 20
    assert sun.get_by_text("2 later sections").is_visible()
    page.click("#hewiki button")
    assert page.locator("#hewiki .result").count() == 6
    assert page.is_hidden("#hewiki button")


def test_markup_and_escapes_stay_text(page):
    shown = f"Odd{SCRIPT}" + r"\x1b[2J\x9b31m\u202e"
    assert search_articles(page, "<script>") == [shown]
    assert page.text_content("#enwiki .row > a") == shown.removeprefix("Odd")
    assert shown in page.locator("#enwiki .most-linked bdi").all_text_contents()
    assert page.locator("img").count() == 0
    assert page.title().endswith("wikidump report")


def test_it_fits_a_phone_in_light_and_dark(page):
    backgrounds = set()
    for scheme in "light", "dark":
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(
            page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor")
        )
        assert page.locator("html").evaluate("html => html.scrollWidth") == 360
    assert len(backgrounds) == 2
