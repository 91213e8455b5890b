"""Writes reports, and reads their pages as text."""

import html
import re

from milepost.reports.answer import answer, plain
from milepost.scorers.overview import overview
from milepost.scorers.pool import pool
from support.scored_runs import milepost, saved

SEED = 7_349_126_508
HOSTILE = "<script>alert(1)</script><img src=x onerror=alert(2)>\x1b[31m"
KEY = "sk-" + "a1" * 20


def report_on(out, *arguments):
    result = milepost("report", *arguments, "--out", out)
    assert result.exit_code == 0, result.output
    return out


def reported(folder, *runs):
    return report_on(folder / "report", *(saved(run, folder) for run in runs))


def title_of(*runs):
    """Without drawing a whole report."""
    return plain(answer(overview(pool(runs))).title)


def text_of(report, tag="main"):
    markup = re.search(rf"<{tag}>(.*)</{tag}>", (report / "index.html").read_text("utf-8"), re.DOTALL)[1]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())
