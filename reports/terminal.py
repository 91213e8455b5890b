"""Figures as text for a terminal."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from milepost.records.text import printable
from milepost.reports import wording
from milepost.reports.grid import Column, grid, paragraph
from milepost.reports.sections import TALLY_HEADINGS
from milepost.scorers import own_figures
from milepost.scorers.figures import Group
from milepost.scorers.metrics import LADDER, METRICS, TOPICS, Topic

_NAME_WIDTH = 30


def score_table(groups: Sequence[Group]) -> str:
    if not groups:
        return "No trials."
    topics: dict[str, list[str]] = {topic: [metric.key for metric in metrics] for topic, metrics in TOPICS.items()}
    tallies = {
        heading: [key for key in groups[0].metrics if key.startswith(tally.prefix)]
        for tally, heading in TALLY_HEADINGS.items()
    }
    repeats = [key for key in groups[0].metrics if key not in METRICS and key.startswith("pass")]
    sections = {
        Topic.SUCCESS: topics.pop(Topic.SUCCESS),
        Topic.REPEATS: repeats,
        **topics,
        **tallies,
        "The tasks' own figures, with intervals for more tasks of the same family": [
            key for key in groups[0].metrics if key.startswith(own_figures.PREFIX)
        ],
    }
    names = _names(groups)
    blocks = [grid(names, _counts(groups))]
    blocks += [f"{topic}\n{grid(names, found)}" for topic, keys in sections.items() if (found := _known(groups, keys))]
    return "\n\n".join([*blocks, *_bounds(groups), _footnotes(groups)])


def curve_table(groups: Sequence[Group]) -> str:
    if not groups:
        return "No trials."
    points = [point for group in groups for point in group.points]
    blocks = [
        grid(_names(rows), [*_counts(rows), *_known(rows, list(rows[0].metrics))]) for rows in (points, groups) if rows
    ]
    return "\n\n".join([*blocks, *_bounds(groups), _footnotes(groups)])


def _names(groups: Sequence[Group]) -> list[Column]:
    """The label of a scripted or simulated agent follows its name, or else the group's first key."""
    fields = list(groups[0].keys)
    columns = []
    for field in fields:
        cells = wording.short_names([wording.key_text(group.keys[field]) for group in groups], _NAME_WIDTH)
        if field == ("agent" if "agent" in fields else fields[0]):
            cells = [wording.labelled(cell, group) for cell, group in zip(cells, groups, strict=True)]
        columns.append(Column(field, cells))
    return columns


def _counts(groups: Sequence[Group]) -> list[Column]:
    counts = [group.counts for group in groups]
    return [
        Column("trials", [_out_of(n.trials, n.trials + n.unfinished) for n in counts]),
        Column("errors", [str(n.errors) for n in counts]),
        Column("tasks", [_out_of(n.scored_tasks, n.tasks) for n in counts]),
    ]


def _out_of(part: int, whole: int) -> str:
    return str(whole) if part == whole else f"{part}/{whole}"


def _known(groups: Sequence[Group], keys: Sequence[str]) -> list[Column]:
    """A metric that no group has is left to the footnotes."""
    return [
        Column(printable(key), [wording.cell(group.metrics[key]) for group in groups])
        for key in keys
        if any(group.metrics[key].value is not None for group in groups)
    ]


def _bounds(groups: Sequence[Group]) -> list[str]:
    affected = [group for group in groups if group.counts.errors or group.counts.unfinished]
    columns = [
        Column(key, [wording.bounds(group.metrics[key]) for group in affected])
        for key in LADDER
        if key in groups[0].metrics and any(group.metrics[key].value is not None for group in affected)
    ]
    heading = "Bounds: errors and unfinished trials counted as all fails, and as all passes"
    return [f"{heading}\n{grid(_names(affected), columns)}"] if columns else []


def _footnotes(groups: Sequence[Group]) -> str:
    figures = [figure for group in groups for figure in group.metrics.values()]
    notes = [wording.about_intervals(groups)]
    if any(group.counts.unfinished or group.counts.scored_tasks < group.counts.tasks for group in groups):
        notes.append("a/b: trials finished of those planned, or tasks scored of those finished.")
    if any(figure.partial for figure in figures):
        notes.append("* Covers only the trials that record what it needs.")
    if any(figure.extrapolated for figure in figures):
        notes.append("! Extrapolated: the curve crosses outside the data.")
    return "\n".join(map(paragraph, [*notes, *_reasons(groups)]))


def _reasons(groups: Sequence[Group]) -> Iterator[str]:
    by_reason: dict[str, dict[str, None]] = defaultdict(dict)
    for key in groups[0].metrics:
        for group in groups:
            if reason := group.metrics[key].reason:
                by_reason[reason][key] = None
    for reason, affected in by_reason.items():
        yield f"n/a, {printable(reason)}: {printable(', '.join(affected))}"
