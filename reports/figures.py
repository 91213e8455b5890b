"""Which plots a report has: those for its page, and those that stand alone as files."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from matplotlib.figure import Figure as Plot

from milepost.reports import wording
from milepost.reports.curves import COST, Curve
from milepost.reports.page import picture
from milepost.reports.plots.canvas import render
from milepost.reports.plots.curves import CurvePlots
from milepost.reports.plots.frontier import frontier_plot
from milepost.reports.plots.intervals import interval_plot
from milepost.reports.sections import TITLES, Sections
from milepost.scorers.overview import Overview

_FORMATS = ("png", "svg", "pdf")
_NAMES = (
    "ranking",
    "workload",
    "milestones",
    "human_minutes",
    "steps",
    "run",
    "frontier",
    "ladder",
    "interventions",
    "budget",
)
EVERY_FILE = frozenset(f"{name}.{format_}" for name in _NAMES for format_ in _FORMATS)


def figure_files(overview: Overview, sections: Sections, curves: Mapping[str, Curve]) -> dict[str, bytes]:
    return {
        f"{name}.{format_}": content
        for name, draw in _plots(overview, sections, curves)
        for format_, content in render(draw, _FORMATS).items()
    }


def pictures(overview: Overview, sections: Sections, curves: Mapping[str, Curve]) -> dict[str, list[str]]:
    """For the page: a curve has one for each of its agents."""
    plots = {name: [partial(CurvePlots(it).card, agent) for agent in it.agents] for name, it in curves.items()}
    if sections.frontier:
        plots["frontier"] = [partial(frontier_plot, overview.agents, overview.frontier)]
    return {name: [picture(render(draw, ["svg"])["svg"]) for draw in draws] for name, draws in plots.items()}


def _plots(
    overview: Overview, sections: Sections, curves: Mapping[str, Curve]
) -> Iterator[tuple[str, Callable[[], Plot]]]:
    """Each carries its own caveats, since it will be seen without the page."""
    note = wording.about_intervals(overview.agents)
    if any(agent.counts.errors or agent.counts.unfinished for agent in overview.agents):
        note += " Errors and unfinished trials are left out."
    if not overview.like_for_like:
        note += " The agents' figures are not like for like."
    elif overview.pool.warnings:
        note += " The report has warnings about these trials."
    cost_note = note + " Cost, unless metered, includes assumed human time." * overview.assumes_people
    budget_note = " ".join([cost_note, *(wording.BUDGET_SOURCES[source] for source in overview.budget_sources)])
    dots = {
        "ranking": (sections.ranking, f"{TITLES[overview.headline]}: share of trials", note),
        "ladder": (sections.ladder, "From first try to accepted: share of trials", note),
        "interventions": (sections.kinds, "Share of trials with each kind of intervention", note),
        "budget": ([key for key in sections.budget if "variance" in key], "Cost against budget", budget_note),
    }
    yield from ((name, partial(interval_plot, overview.agents, *it)) for name, it in dots.items() if it[0])
    yield from (
        (name, partial(CurvePlots(it).sheet, cost_note if COST in it.keys else note)) for name, it in curves.items()
    )
    if sections.frontier:
        yield "frontier", partial(frontier_plot, overview.agents, overview.frontier, cost_note)
