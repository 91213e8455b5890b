import html
import json
import re
import shutil
from xml.etree import ElementTree

import pytest

from milepost.records.record import AgentLabel, Workload
from support.scored_runs import HOSTILE_NAMES, helped, milepost, run_of, saved, simulated_run, tally, trial

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
LONG_NAME = "provider/" + "long" * 25


def reported(folder, run):
    result = milepost("report", saved(run, folder), "--out", folder / "report")
    assert result.exit_code == 0, result.output
    return folder / "report"


def text_of(report, tag="main"):
    markup = re.search(rf"<{tag}>(.*)</{tag}>", (report / "index.html").read_text("utf-8"), re.DOTALL)[1]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def contents(report):
    return {path.name: path.read_bytes() for path in report.iterdir()}


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    run = simulated_run([*HOSTILE_NAMES, LONG_NAME], tasks=2, sandbox="process")
    return reported(tmp_path_factory.mktemp("full"), run)


@pytest.mark.parametrize(
    ("records", "answer"),
    [
        (tally(6, 4), "alpha passed in 60.0% of trials"),
        (tally(6, 4, interventions=helped()), "alpha passed unaided in 60.0% of trials"),
        (tally(6, 4, interventions=helped()) + tally(5, 5, agent="beta"), "No clear leader: the top results"),
        (tally(2, 28) + tally(27, 3, agent="beta"), "beta leads: it passed in 90.0% of trials"),
        (tally(2, 20) + tally(27, 3, agent="beta"), "No clear leader: the agents were not tested alike"),
        (
            tally(0, 10)
            + tally(9, 1, agent="beta")
            + [trial(f"t{n % 10}", "error", "beta") for n in range(30)]
            + [trial(f"t{n}", "error") for n in range(10)],
            "No clear leader: missing trials",
        ),
        (tally(1, 9) + tally(10, 0, agent="reference", agent_label=AgentLabel.SCRIPTED), "alpha passed in 10.0%"),
        ([*tally(2, 28), *tally(27, 3, agent="beta"), trial("t0", "error", "gamma")], "No clear leader: missing"),
        ([trial(outcome="error")], "No trial was scored"),
        ([], "No trial was scored"),
    ],
)
def test_the_answer_claims_no_more_than_the_records_show(tmp_path, records, answer):
    assert text_of(reported(tmp_path, run_of(records)), "h1").startswith(answer)


def test_the_page_says_what_the_numbers_rest_on(full):
    text = text_of(full)
    for words in (
        "no isolation",
        "uncalibrated",
        "placeholder defaults",
        "$90.00 an hour",
        "are assumptions",
        "The engine stopped answering.",
        "1 unfinished trial",
        "If all failed",
        "Made up for a test.",
        "say nothing about any model",
    ):
        assert words in text


def test_a_bare_table_gets_a_ranking_and_one_note(tmp_path):
    report = reported(tmp_path, run_of(tally(6, 4) + tally(0, 10, agent="beta"), source="csv"))
    assert set(contents(report)) == {"index.html", "report.json", "ranking.png", "ranking.svg"}
    assert "n/a" not in text_of(report)
    assert "workloads, interventions, costs" in text_of(report)


def test_pass_rate_leads_the_workload_plot_where_only_it_is_known(tmp_path):
    report = reported(tmp_path, run_of([trial("a", workload=Workload.LOW), trial("b", workload=Workload.HIGH)]))
    assert "Blue circles and band: passed." in (report / "workload.svg").read_text("utf-8")
    assert "unaided" not in text_of(report)


def test_the_json_holds_the_numbers_that_score_prints(full):
    printed = json.loads(milepost("score", full.parent / "run", "--format", "json").stdout)["groups"]
    written = json.loads((full / "report.json").read_bytes())["groups"]
    assert sorted(written, key=lambda group: group["agent"]) == printed


def test_every_plot_names_and_labels_every_agent(full):
    plots = list(full.glob("*.svg"))
    assert len(plots) == 5
    for plot in plots:
        drawing = plot.read_text("utf-8")
        assert not ElementTree.fromstring(drawing).findall(".//{*}script")
        assert drawing.count("[simulated]") == len(HOSTILE_NAMES) + 1
        assert all(name in drawing for name in ("$x$ $\\frac$", "_hidden", "=cmd()"))
        assert plot.with_suffix(".png").read_bytes().startswith(b"\x89PNG")


def test_the_same_records_give_the_same_bytes_in_any_order_and_folder(tmp_path):
    run = simulated_run(["alpha"], tasks=2)
    one, other = run_of(run.records, "one"), run_of(run.records[::-1], "other")
    assert contents(reported(tmp_path / "a", one)) == contents(reported(tmp_path / "b", other))


def test_a_new_report_removes_the_old_ones_figures_and_nothing_else(full, tmp_path):
    shutil.copytree(full, tmp_path / "report")
    (tmp_path / "report/mine.png").touch()
    report = reported(tmp_path, run_of(tally(1, 1)))
    assert set(contents(report)) == {"index.html", "report.json", "ranking.png", "ranking.svg", "mine.png"}


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")
def test_in_a_browser_the_page_stands_alone_fits_the_screen_and_shows_names_as_text(full):
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    address, requests, complaints = (full / "index.html").as_uri(), [], []
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])
        page = browser.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(address)
        page.click("summary")
        for width in (1280, 768, 360):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 8
        assert page.locator("script").count() == 0
        assert page.locator(".name").count() == page.locator(".name + .tag").count()
        assert {HOSTILE_NAMES[0], "\\x1b[31mred\\u202e", LONG_NAME} <= set(page.locator(".name").all_inner_texts())
        browser.close()
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert complaints == []
