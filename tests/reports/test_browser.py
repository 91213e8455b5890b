"""The pages in real Chromium."""

import pytest

from milepost.reports.report import LISTED
from support.reports import report_on, reported
from support.scored_runs import HOSTILE_NAMES, helped, run_of, simulated_run, trial

LONG_NAME = "provider/" + "long" * 25


@pytest.fixture(scope="module")
def browser(program):
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    path = program("chromium", "chromium-browser")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture
def visit(browser):
    """Whatever a test does, nothing may be fetched, refused, thrown or run as a script."""
    page, complaints = browser.new_page(), []
    page.on("request", lambda it: it.url.startswith("data:") or it.is_navigation_request() or complaints.append(it.url))
    for event in ("console", "pageerror"):
        page.on(event, lambda it: complaints.append(str(it)))
    page.on("dialog", lambda it: (complaints.append(it.message), it.dismiss()))

    def visit(report):
        page.goto((report / "index.html").as_uri())
        return page

    yield visit
    page.close()
    assert complaints == []


def assert_fits(page):
    page.evaluate("document.querySelectorAll('details').forEach(it => it.open = true)")
    for width in (1280, 768, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def listed(page, words):
    page.locator("#about", has_text=words).wait_for(timeout=20_000)
    return page.locator("#trials tbody th").all_inner_texts()


def test_twenty_agents_fit_the_screen_and_their_names_stay_text(visit, tmp_path):
    names = [*HOSTILE_NAMES, LONG_NAME, *(f"agent-{number}" for number in range(12))]
    page = visit(reported(tmp_path, simulated_run(names, tasks=1)))
    assert_fits(page)
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 21
    assert page.locator(".name").count() == page.locator(".name + .tag").count()
    assert {HOSTILE_NAMES[0], "\\x1b[31mred\\u202e", LONG_NAME} <= set(page.locator(".name").all_inner_texts())
    for name in (HOSTILE_NAMES[0], "\\x1b[31mred\\u202e", "模型"):
        page.locator(".ranking tr", has_text=name).locator("a").click()
        assert len(listed(page, f"of agent {name}.")) in (8, 9)
    page.emulate_media(media="print")
    assert [page.locator(it).is_visible() for it in ("#ranking", "#governance", "#trials")] == [True, True, False]


def test_every_figure_leads_to_some_trials(visit, tmp_path):
    page = visit(reported(tmp_path, simulated_run(["alpha"], tasks=2)))
    counts = page.evaluate(
        """[...document.querySelectorAll("a.figure")].map(link => {
            list(link.hash.slice(1));
            return document.querySelectorAll("#trials tbody tr").length;
        })"""
    )
    assert len(counts) > 40
    assert min(counts) > 0


def test_a_rate_marks_the_trials_that_it_counts(visit, tmp_path):
    records = [trial(f"t{n}", interventions=helped(hints=int(n in (2, 5)))) for n in range(7)]
    page = visit(reported(tmp_path, run_of([*records, trial("t0", agent="beta", interventions=helped(hints=1))])))
    page.locator("#interventions tr", has_text="alpha").locator("[data-title=Hint] a").click()
    assert listed(page, "marks the 2 counted in “Hint”") == ["● t2", "● t5", "t0", "t1", "t3", "t4", "t6"]


def test_a_large_run_holds_a_sample_and_links_to_all_of_its_trials(visit, tmp_path):
    records = [trial(f"t{n}", "failed" if n % 3 else "accepted") for n in range(3 * LISTED)]
    page = visit(reported(tmp_path, run_of([*records, trial("t0", agent="rare")])))
    page.locator(".ranking tr", has_text="rare").locator("a").click()
    assert listed(page, "1 sampled trial of agent rare") == ["● t0"]
    page.locator(".ranking tr", has_text="alpha").locator("a").click()
    listed(page, f"{LISTED - 1} sampled trials")
    page.click("text=See them all")
    assert len(listed(page, "3,000 trials of agent alpha. ● marks the 1,000")) == 50
    page.click("text=Show more")
    assert len(listed(page, "3,000 trials")) == 100


def test_a_trial_leads_to_its_timeline_diffs_output_and_transcript(visit, real_run, tmp_path):
    report = report_on(tmp_path, real_run)
    page = visit(report)
    assert not page.locator("article").is_visible()
    page.click(".ranking a.figure")
    page.click("#trials tbody a")
    for address in (page.url, next(report.glob("report-pages/*")).as_uri()):
        page.goto(address)
        assert_fits(page)
        shown = page.locator("main").inner_text()
        for words in ("Round 1: rejected", "Round 2: passed", "job/hidden-name", "expected-value-41", "Do the job"):
            assert words in shown
        assert "+<script>alert(1)</script><img src=x onerror=alert(2)>\\x1b[31m\n+[secret]" in shown
