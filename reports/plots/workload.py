"""Pass rate and cost along the workload tiers.

Each agent has panels of its own, on shared scales: overlaid bands cannot be read beyond two or three agents.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, nan

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Plot
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from milepost.reports import wording
from milepost.reports.plots.canvas import BLUE, GREY, ORANGE, agent_names, caption
from milepost.reports.sections import TITLES
from milepost.scorers.figures import Figure, Group, Unit
from milepost.scorers.overview import Overview

_COST = "cost_per_trial"
_COLUMNS = 4


@dataclass(frozen=True)
class WorkloadPlots:
    overview: Overview
    keys: Sequence[str]  # the headline rate first

    def card(self, agent: Group) -> Plot:
        """One agent's panels, which the page gives a heading."""
        plot = Plot(figsize=(3.3, 3.5 if _COST in self.keys else 2.4))
        panels = plot.subplots(len(self._heights), sharex=True, squeeze=False, height_ratios=self._heights)[:, 0]
        self._draw(list(panels), agent)
        return plot

    def sheet(self, note: str) -> Plot:
        """All the agents' panels."""
        agents, heights = self.overview.agents, self._heights
        rows = ceil(len(agents) / _COLUMNS)
        columns = ceil(len(agents) / rows)
        plot = Plot(figsize=(max(7, 3.1 * columns), 1.1 + rows * (1 + 0.9 * sum(heights))))
        cells = plot.add_gridspec(rows * len(heights), columns, height_ratios=heights * rows)
        for index, (agent, name) in enumerate(zip(agents, agent_names(agents, 28), strict=True)):
            row, column = divmod(index, columns)
            panels = [plot.add_subplot(cells[row * len(heights) + part, column]) for part in range(len(heights))]
            self._draw(panels, agent)
            panels[0].set_title(name, fontsize=9)
        legend = f"Blue circles and band: {TITLES[self._rates[0]].lower()}."
        if self._rates[1:]:
            legend += " Orange squares and bars: passed, hints allowed."
        caption(plot, "Pass rate by workload", f"{legend} {note}")
        return plot

    @property
    def _rates(self) -> list[str]:
        return [key for key in self.keys if key != _COST]

    @property
    def _heights(self) -> list[int]:
        return [2, 1] if _COST in self.keys else [2]

    def _draw(self, panels: Sequence[Axes], agent: Group) -> None:
        headline, *beside = self._rates
        _band(panels[0], self._series(agent, headline), BLUE)
        for key in beside:
            _whiskers(panels[0], self._series(agent, key))
        panels[0].set(ylim=(-0.04, 1.04), yticks=[0, 0.25, 0.5, 0.75, 1], ylabel="Share of trials")
        panels[0].yaxis.set_major_formatter(PercentFormatter(1))
        if _COST in self.keys:
            self._draw_cost(panels[1], agent)
        tiers = self.overview.tiers
        for panel in panels:
            panel.grid(axis="y")
            panel.set_xlim(-0.3, len(tiers) - 0.7)
            panel.set_xticks(range(len(tiers)), tiers)

    def _draw_cost(self, panel: Axes, agent: Group) -> None:
        """The scale follows the values: a band from a few tasks may be vast, and runs off the top."""
        _band(panel, self._series(agent, _COST), GREY)
        dearest = max(group.metrics[_COST].value or 0 for group in self.overview.workloads) or 1
        panel.set(ylim=(-0.06 * dearest, 1.4 * dearest), ylabel=TITLES[_COST])
        panel.yaxis.set_major_locator(MaxNLocator(3))
        panel.yaxis.set_major_formatter(FuncFormatter(_dollars))

    def _series(self, agent: Group, key: str) -> list[Figure]:
        own = (group for group in self.overview.workloads if group.keys["agent"] == agent.keys["agent"])
        by_tier = {group.keys["workload"]: group.metrics[key] for group in own}
        return [by_tier.get(tier, Figure(Unit.NUMBER)) for tier in self.overview.tiers]


def _band(panel: Axes, figures: Sequence[Figure], colour: str) -> None:
    values, lows, highs = _numbers(figures)
    places = range(len(figures))
    panel.fill_between(places, lows, highs, color=colour, alpha=0.15, linewidth=0)
    panel.vlines(places, lows, highs, color=colour, alpha=0.35, linewidth=1)  # a lone tier has no band
    panel.plot(places, values, "o-", color=colour, markersize=5, zorder=3)
    if all(figure.value is None for figure in figures):
        panel.text(0.5, 0.5, "n/a", transform=panel.transAxes, color=GREY, ha="center", va="center")


def _whiskers(panel: Axes, figures: Sequence[Figure]) -> None:
    values, lows, highs = _numbers(figures)
    places = [index + 0.08 for index in range(len(figures))]  # aside, or an equal rate would hide it
    panel.vlines(places, lows, highs, color=ORANGE, alpha=0.55, linewidth=1)
    panel.plot(places, values, "s--", color=ORANGE, markerfacecolor="white", markersize=5, linewidth=1.2)


def _numbers(figures: Sequence[Figure]) -> list[list[float]]:
    rows = [(figure.value, figure.low, figure.high) for figure in figures]
    return [[nan if number is None else number for number in column] for column in zip(*rows, strict=True)]


def _dollars(value: float, _position: int) -> str:
    return wording.number(max(value, 0), Unit.USD).removesuffix(".00")
