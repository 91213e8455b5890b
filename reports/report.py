"""Writes a report: the page, its figures and its numbers."""

import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from milepost.records.plan import Plan
from milepost.records.secrets import mask
from milepost.reports import summary
from milepost.reports.answer import answer
from milepost.reports.curves import curves
from milepost.reports.data import frame_to_csv, to_csv, to_json
from milepost.reports.document import to_markdown
from milepost.reports.figures import EVERY_FILE, figure_files, pictures
from milepost.reports.listing import link, listing
from milepost.reports.page import fill
from milepost.reports.sections import Sections
from milepost.reports.trial_pages import write_trial_pages
from milepost.scorers.figures import Group
from milepost.scorers.overview import Overview
from milepost.scorers.trials import sample_order, trial_frame

LISTED = 1000  # the trials that the page itself lists
ALL_TRIALS = "report-trials.html"


def write_report(overview: Overview, folder: Path, *, most_pages: int, public: bool) -> Path:
    """Returns the page's path. Of what `folder` holds, only an earlier report's files are touched."""
    folder.mkdir(parents=True, exist_ok=True)
    sections, drawn, said, table = Sections.of(overview), curves(overview), answer(overview), overview.pool.table
    # An earlier report's file must not pass for one of this report's.
    for stale in (*EVERY_FILE, ALL_TRIALS):
        (folder / stale).unlink(missing_ok=True)
    files = []

    def write(name: str, content: bytes | str) -> None:
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        files.append(name)

    write("report.md", to_markdown(summary.blocks(overview, said, sections, list(drawn.values()))))
    for name, text in _numbers(overview):
        write(name, text)
    for name, content in figure_files(overview, sections, drawn).items():
        write(name, content)
    order = sample_order(table)
    pages = write_trial_pages(overview.pool, order, folder, most_pages, public=public)
    if len(order) > LISTED:
        write(ALL_TRIALS, fill("all_trials", listing=listing(table, order, pages.files)))
    page = fill(
        "index",
        overview=overview,
        answer=said,
        sections=sections,
        curves=drawn,
        pictures=pictures(overview, sections, drawn),
        link=partial(link, headline=overview.headline),
        listing=listing(table, order[:LISTED], pages.files | {row: f"#trial-{row}" for row in pages.embedded}),
        pages=pages,
        runs=overview.pool.named_runs,
        command_of=_command,
        public=public,
        files=files,
    )
    write("index.html", page)
    return folder / "index.html"


def _numbers(overview: Overview) -> Iterator[tuple[str, str]]:
    pool = overview.pool
    parts: dict[str, list[Group]] = {
        "by_workload": overview.workloads,
        "by_dimension": overview.dimensions,
        "by_family": [agent for family in overview.families for agent in family.agents],
        "by_run": [run for trend in overview.trends for run in trend.runs],
    }
    along = {f"by_{axis}": groups for axis, groups in overview.curves.items()}
    yield "report.json", to_json(overview.agents, [*pool.warnings, *pool.notes], **parts, **along) + "\n"
    points = [point for groups in along.values() for group in groups for point in group.points]
    yield "report.csv", to_csv([*overview.agents, *(it for part in parts.values() for it in part), *points]) + "\n"
    frame = trial_frame(pool.table)
    yield "report-trials.csv", frame_to_csv(frame if len(pool.runs) > 1 else frame.drop(columns="run"))


def _command(plan: Plan) -> str:
    imported = ("milepost", "import", "FILES", "--from", plan.source, "--out", "RUN")
    return mask(shlex.join(plan.command if plan.source == "milepost" else imported))
