"""The report as Markdown: its answer and its tables."""

from collections.abc import Iterator, Sequence

from milepost.reports import wording
from milepost.reports.answer import Answer, plain
from milepost.reports.curves import Curve
from milepost.reports.document import Block, Bullets, Heading, Picture, Table
from milepost.reports.sections import Sections, title
from milepost.scorers.figures import Group
from milepost.scorers.overview import Overview


def blocks(overview: Overview, answer: Answer, sections: Sections, curves: Sequence[Curve]) -> Iterator[Block]:
    yield Heading(plain(answer.title), 1)
    yield from opening(overview, answer)
    if not sections.ranking:
        return
    yield from (Picture(f"{curve.field}.png", curve.title) for curve in curves)
    tables = {
        "From first try to accepted": sections.ladder,
        "Interventions": sections.interventions,
        "Cost": sections.cost,
        "Metered cost, by part": sections.cost_parts,
        "Against budget": sections.budget,
        "Claims against evidence": sections.evidence,
        "Failed checks, by layer": sections.layers,
        "Failed checks, by concern": sections.concerns,
    }
    for heading, keys in tables.items():
        yield from _figures(heading, overview.agents, keys)
    yield from _figures(
        "By dimension", overview.dimensions, [key for it in overview.dimensions[:1] for key in it.metrics]
    )
    yield Heading("Governance checklist")
    yield Table(
        ("Control", "Holds", "Fact"), [[it.name, wording.HOLDS[it.holds], it.fact] for it in overview.checklist]
    )
    yield from notes(overview)
    yield "A * marks a figure that leaves out trials. index.html has the method, the reasons for n/a, and the trials."


def opening(overview: Overview, answer: Answer) -> Iterator[Block]:
    yield from map(plain, answer.paragraphs)
    yield Bullets(answer.cautions)
    if overview.lead:
        yield Heading("Leaderboard")
        rows = [[*_row(it, [overview.headline]), wording.counts(it.counts)] for it in overview.agents]
        yield Table(("Agent", title(overview.headline), "From"), rows)
        yield wording.about_intervals(overview.agents)


def notes(overview: Overview) -> Iterator[Block]:
    budgets = (wording.BUDGET_SOURCES[source] for source in overview.budget_sources)
    if found := list(dict.fromkeys([*overview.pool.notes, *overview.pool.caveats, *budgets])):
        yield Heading("Notes")
        yield Bullets(found)


def _figures(heading: str, groups: Sequence[Group], keys: Sequence[str]) -> Iterator[Block]:
    if keys:
        yield Heading(heading)
        yield Table(("Agent", *map(title, keys)), [_row(group, keys) for group in groups])


def _row(group: Group, keys: Sequence[str]) -> list[str]:
    return [plain([group]), *(wording.cell(group.metrics[key]) for key in keys)]
