"""Writes a report: the page, its figures and its numbers."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure as Plot

from milepost.reports import wording
from milepost.reports.data import to_json
from milepost.reports.page import page
from milepost.reports.plots.canvas import render
from milepost.reports.plots.intervals import interval_plot
from milepost.reports.plots.workload import WorkloadPlots
from milepost.reports.sections import TITLES, Sections
from milepost.scorers.overview import Overview

_FORMATS = ("png", "svg")


def write_report(overview: Overview, folder: Path) -> Path:
    """Returns the page's path. Of what `folder` holds, only an earlier report's files are touched."""
    folder.mkdir(parents=True, exist_ok=True)
    sections, pool = Sections.of(overview), overview.pool
    plots = _plots(overview, sections)
    files = {
        f"{name}.{format_}": content
        for name, draw in plots.items()
        if draw
        for format_, content in render(draw, _FORMATS).items()
    }
    numbers = to_json(
        overview.agents,
        [*pool.warnings, *pool.notes],
        by_workload=overview.workloads,
        by_dimension=overview.dimensions,
        by_family=[agent for family in overview.families for agent in family.agents],
    )
    files["report.json"] = f"{numbers}\n".encode()
    files["index.html"] = page(overview, sections, _cards(overview, sections), list(files)).encode()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    # An earlier report's figure must not pass for one of this report's.
    for stale in {f"{name}.{format_}" for name in plots for format_ in _FORMATS} - files.keys():
        (folder / stale).unlink(missing_ok=True)
    return folder / "index.html"


def _plots(overview: Overview, sections: Sections) -> dict[str, Callable[[], Plot] | None]:
    """Every figure that a report can have; `None` where these records have nothing for it."""
    note = wording.about_intervals(overview.agents)
    if any(agent.counts.errors or agent.counts.unfinished for agent in overview.agents):
        note += " Errors and unfinished trials are left out."
    if not overview.like_for_like:
        note += " The agents' figures are not like for like."
    cost_note = note + " Cost, unless metered, includes assumed human time." * overview.assumes_people
    budget_note = " ".join([cost_note, *(wording.BUDGET_SOURCES[source] for source in overview.budget_sources)])

    def dots(keys: list[str], title: str, note: str = note) -> Callable[[], Plot] | None:
        return partial(interval_plot, overview.agents, keys, title, note) if keys else None

    along = sections.along_workload
    return {
        "ranking": dots(sections.ranking, f"{TITLES[overview.headline]}: share of trials"),
        "workload": partial(WorkloadPlots(overview, along).sheet, cost_note) if along else None,
        "ladder": dots(sections.ladder, "From first try to accepted: share of trials"),
        "interventions": dots(sections.kinds, "Share of trials with each kind of intervention"),
        "budget": dots([key for key in sections.budget if "variance" in key], "Cost against budget", budget_note),
    }


def _cards(overview: Overview, sections: Sections) -> list[bytes]:
    if not sections.along_workload:
        return []
    plots = WorkloadPlots(overview, sections.along_workload)
    return [render(partial(plots.card, agent), ["svg"])["svg"] for agent in overview.agents]
