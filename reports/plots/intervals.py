"""Agents down the side and a panel for each metric, with a dot and an interval in every row."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Plot
from matplotlib.ticker import MaxNLocator, PercentFormatter

from milepost.reports import wording
from milepost.reports.plots.canvas import BLUE, GREY, INK, agent_names, caption
from milepost.reports.sections import TITLES
from milepost.scorers.figures import Figure, Group, Unit


def interval_plot(agents: Sequence[Group], keys: Sequence[str], title: str, note: str) -> Plot:
    names = agent_names(agents, 30)
    row_height = max(0.42, 0.1 + 0.16 * max(name.count("\n") + 1 for name in names))
    plot = Plot(figsize=(max(8, 2.4 + 2.2 * len(keys)), 1.6 + row_height * len(agents)), layout="constrained")
    panels = plot.subplots(1, len(keys), sharey=True, squeeze=False, gridspec_kw={"wspace": 0.08})[0]
    for panel, key in zip(panels, keys, strict=True):
        figures = [agent.metrics[key] for agent in agents]
        _scale(panel, figures)
        for row, figure in enumerate(figures):
            _mark(panel, row, figure)
        if len(keys) > 1:
            panel.set_title(TITLES[key])
    panels[0].set_yticks(range(len(agents)), names, color=INK)
    panels[0].set_ylim(len(agents) - 0.5, -0.75)
    caption(plot, title, note)
    return plot


def _scale(panel: Axes, figures: Sequence[Figure]) -> None:
    panel.grid(axis="x")
    panel.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if figures[0].unit is Unit.SHARE:
        panel.set_xlim(-0.04, 1.04)
        panel.set_xticks([0, 0.25, 0.5, 0.75, 1])
        return
    # An interval from a few tasks can be vast. It runs off the edge rather than squeezing every dot together.
    largest = max(0.5, *(figure.value or 0 for figure in figures))
    right = min(3 * largest, max(largest, *(figure.high or 0 for figure in figures)))
    panel.set_xlim(-1 - 0.05 * (right + 1), right + 0.05 * (right + 1))
    panel.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    panel.axvline(0, color=GREY, linewidth=0.8)


def _mark(panel: Axes, row: int, figure: Figure) -> None:
    left, right = panel.get_xlim()
    if figure.value is None:
        panel.text((left + right) / 2, row, "n/a", color=GREY, ha="center", va="center")
        return
    if figure.low is not None and figure.high is not None:
        panel.hlines(row, figure.low, min(figure.high, right), color=BLUE, alpha=0.35, linewidth=5)
        if figure.high > right:
            panel.plot(right, row, ">", color=BLUE, alpha=0.5, clip_on=False)
    panel.plot(figure.value, row, "o", color=BLUE, markersize=6)
    place = (figure.value - left) / (right - left)
    panel.annotate(
        wording.number(figure.value, figure.unit) + " (partial)" * figure.partial,
        (figure.value, row),
        xytext=(0, 6),
        textcoords="offset points",
        ha="left" if place < 0.12 else "right" if place > 0.88 else "center",
        fontsize=8,
        bbox={"facecolor": "white", "linewidth": 0, "pad": 0.5},
    )
