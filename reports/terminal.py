"""Figures as text for a terminal."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from milepost.records.run_folder import Run
from milepost.records.text import printable
from milepost.reports import wording
from milepost.reports.grid import Column, grid, paragraph
from milepost.scorers.figures import Figure, Group
from milepost.scorers.metrics import LADDER, METRICS, TOPICS, Topic
from milepost.scorers.score import score
from milepost.scorers.table import tabulate

_NAME_WIDTH = 30
_SUMMARY_RATES = {"first_pass_rate": "first pass", "pass_rate": "pass"}
_SUMMARY_AMOUNTS = {"total_cost": "cost"}


def summary_table(run: Run) -> str:
    """A row for each agent, with its counts, headline rates and cost."""
    keys = [*_SUMMARY_RATES, *_SUMMARY_AMOUNTS, "assumed_people_cost"]
    groups = score(tabulate([run]), metrics=[METRICS[key] for key in keys])
    if not groups:
        return "No trials."
    rates = [Column(name, [_rounded(group.metrics[key]) for group in groups]) for key, name in _SUMMARY_RATES.items()]
    costs = [Column(name, [_cell(group.metrics[key]) for group in groups]) for key, name in _SUMMARY_AMOUNTS.items()]
    notes = [wording.about_intervals(groups), *_reasons(groups, [*_SUMMARY_RATES, *_SUMMARY_AMOUNTS])]
    if any(group.metrics["assumed_people_cost"].value for group in groups):
        notes.append("Cost includes people's time for scripted interventions, which is an assumption.")
    return "\n".join([grid(_names(groups, 22), [*_counts(groups), *rates, *costs]), "", *map(paragraph, notes)])


def score_table(groups: Sequence[Group]) -> str:
    if not groups:
        return "No trials."
    topics = {topic: [metric.key for metric in metrics] for topic, metrics in TOPICS.items()}
    repeats = [key for key in groups[0].metrics if key not in METRICS]
    sections = {Topic.SUCCESS: topics.pop(Topic.SUCCESS), Topic.REPEATS: repeats, **topics}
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


def _names(groups: Sequence[Group], width: int = _NAME_WIDTH) -> list[Column]:
    """The label of a scripted or simulated agent follows its name, or else the group's first key."""
    fields = list(groups[0].keys)
    columns = []
    for field in fields:
        cells = wording.short_names([wording.key_text(group.keys[field]) for group in groups], width)
        if field == ("agent" if "agent" in fields else fields[0]):
            cells = [wording.labelled(cell, group) for cell, group in zip(cells, groups, strict=True)]
        columns.append(Column(field, cells))
    return columns


def _counts(groups: Sequence[Group]) -> list[Column]:
    counts = [group.counts for group in groups]
    tasks = [f"{n.tasks}" if n.scored_tasks == n.tasks else f"{n.scored_tasks} of {n.tasks}" for n in counts]
    columns = [
        Column("trials", [str(n.trials) for n in counts]),
        Column("errors", [str(n.errors) for n in counts]),
        Column("tasks", tasks),
    ]
    if any(n.unfinished for n in counts):
        columns.append(Column("unfinished", [str(n.unfinished) for n in counts]))
    return columns


def _known(groups: Sequence[Group], keys: Sequence[str]) -> list[Column]:
    """A metric that no group has is left to the footnotes."""
    return [
        Column(key, [_cell(group.metrics[key]) for group in groups])
        for key in keys
        if any(group.metrics[key].value is not None for group in groups)
    ]


def _cell(figure: Figure) -> str:
    if figure.value is None:
        return "n/a"
    text = wording.number(figure.value, figure.unit) + "*" * figure.partial + "!" * figure.extrapolated
    return f"{text} ({interval})" if (interval := wording.interval(figure)) else text


def _rounded(figure: Figure) -> str:
    if figure.value is None or figure.low is None or figure.high is None:
        return "n/a"
    return f"{wording.number(figure.value, figure.unit)} ({figure.low * 100:.0f}–{figure.high:.0%})"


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
    if any(figure.partial for figure in figures):
        notes.append("* Covers only the trials that record what it needs.")
    if any(figure.extrapolated for figure in figures):
        notes.append("! Extrapolated: the curve crosses outside the data.")
    return "\n".join(map(paragraph, [*notes, *_reasons(groups, list(groups[0].metrics))]))


def _reasons(groups: Sequence[Group], keys: Sequence[str]) -> Iterator[str]:
    by_reason: dict[str, dict[str, None]] = defaultdict(dict)
    for key in keys:
        for group in groups:
            if reason := group.metrics[key].reason:
                by_reason[reason][key] = None
    for reason, affected in by_reason.items():
        yield f"n/a, {printable(reason)}: {', '.join(affected)}"
