"""Pass rate and cost along a curve's axis.

Each agent has panels of its own, on shared scales: overlaid bands cannot be read beyond two or three agents.
They are placed by hand, since fitting dozens of panels takes matplotlib longer than drawing them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, isnan, nan

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Plot
from matplotlib.ticker import MaxNLocator

from milepost.reports import wording
from milepost.reports.curves import COST, PER_MILESTONE, Curve
from milepost.reports.plots.canvas import BLUE, GREY, INK, ORANGE, agent_names, wrapped
from milepost.reports.sections import TITLES
from milepost.scorers.figures import Group, Key, Unit

_COLUMNS = 4
# In inches.
_WIDTH, _LEFT, _RIGHT = 3.3, 0.75, 0.15
_RATES, _COSTS, _GAP, _BELOW, _NAME, _LINE = 1.9, 0.85, 0.2, 0.5, 0.6, 0.15
_LEGENDS = {
    "pass_rate": "Orange squares and bars: passed, hints allowed.",
    PER_MILESTONE: "Black triangles: milestones passed unaided, of those reached.",
}

Series = tuple[list[float], ...]  # places, values, lows and highs


@dataclass(frozen=True)
class CurvePlots:
    curve: Curve

    def card(self, agent: Group) -> Plot:
        """One agent's panels, which the page gives a heading."""
        plot = Plot(figsize=(_WIDTH, self._height + 0.1))
        self._draw(plot, agent, 0, 0)
        return plot

    def sheet(self, note: str) -> Plot:
        """All the agents' panels."""
        agents, (headline, *others) = self.curve.agents, self.curve.keys
        rows = ceil(len(agents) / _COLUMNS)
        columns = ceil(len(agents) / rows)
        width, row_height = max(7, _WIDTH * columns), self._height + _NAME
        legends = [f"Blue circles and band: {TITLES[headline].lower()}.", *filter(None, map(_LEGENDS.get, others))]
        note = wrapped(" ".join([*legends, note]), width)
        foot = _LINE * (note.count("\n") + 2)
        plot = Plot(figsize=(width, foot + rows * row_height + 0.4))
        for index, (agent, name) in enumerate(zip(agents, agent_names(agents, 28), strict=True)):
            row, column = divmod(index, columns)
            self._draw(plot, agent, column * _WIDTH, foot + (rows - 1 - row) * row_height).set_title(name, fontsize=9)
        inches = plot.dpi_scale_trans
        plot.text(0.1, plot.get_figheight() - 0.1, self.curve.title, transform=inches, va="top", size=13, weight="bold")
        plot.text(0.1, 0.1, note, transform=inches, color=GREY, size=8)
        return plot

    @property
    def _height(self) -> float:
        return _BELOW + _RATES + (_COSTS + _GAP) * (COST in self.curve.keys)

    @cached_property
    def _points(self) -> dict[tuple[Key, Key], Group]:
        return {(it.keys["agent"], it.keys[self.curve.field]): it for it in self.curve.points}

    def _draw(self, plot: Plot, agent: Group, left: float, bottom: float) -> Axes:
        """Gives the top panel."""
        headline, *others = self.curve.keys
        rates = self._panel(plot, left, bottom + self._height - _RATES, _RATES, is_lowest=COST not in others)
        rates.set(ylim=(-0.04, 1.04), ylabel="Share" if PER_MILESTONE in others else "Share of trials")
        rates.set_yticks([0, 0.5, 1], ["0%", "50%", "100%"])
        _band(rates, self._series(agent, headline), BLUE)
        if "pass_rate" in others:
            _whiskers(rates, self._series(agent, "pass_rate"))
        if PER_MILESTONE in others:
            rates.plot(*self._series(agent, PER_MILESTONE)[:2], "^:", color=INK, markersize=4, linewidth=1, zorder=4)
        if COST in others:
            self._draw_cost(self._panel(plot, left, bottom + _BELOW, _COSTS, is_lowest=True), agent)
        return rates

    def _panel(self, plot: Plot, left: float, bottom: float, height: float, *, is_lowest: bool) -> Axes:
        across, up = plot.get_size_inches()
        panel = plot.add_axes(((left + _LEFT) / across, bottom / up, (_WIDTH - _LEFT - _RIGHT) / across, height / up))
        places = [*self.curve.places.values(), *self.curve.ticks]
        margin = 0.08 * (max(places) - min(places) or 1)
        panel.set_xlim(min(places) - margin, max(places) + margin)
        panel.grid(axis="y")
        ticks = self.curve.ticks if is_lowest else {}
        panel.set_xticks(list(ticks), list(ticks.values()))
        panel.set_xlabel(self.curve.x_label * is_lowest)
        # Left to itself, matplotlib measures every tick's label to place these.
        panel.yaxis.set_label_coords(-0.24, 0.5)
        panel.xaxis.set_label_coords(0.5, -0.28 / height)
        return panel

    def _draw_cost(self, panel: Axes, agent: Group) -> None:
        """The scale follows the values: a band from a few tasks may be vast, and runs off the top."""
        dearest = max(group.metrics[COST].value or 0 for group in self.curve.points) or 1
        ticks = [it for it in MaxNLocator(3).tick_values(0, 1.3 * dearest) if 0 <= it <= 1.4 * dearest]
        panel.set_yticks(ticks, [wording.number(it, Unit.USD).removesuffix(".00") for it in ticks])
        panel.set(ylim=(-0.06 * dearest, 1.4 * dearest), ylabel=TITLES[COST])
        _band(panel, self._series(agent, COST), GREY)

    def _series(self, agent: Group, key: str) -> Series:
        rows = [
            (place, *(nan if it is None else it for it in (figure.value, figure.low, figure.high)))
            for size, place in self.curve.places.items()
            if (point := self._points.get((agent.keys["agent"], size))) and (figure := point.metrics[key])
        ]
        return tuple([row[at] for row in rows] for at in range(4))


def _band(panel: Axes, series: Series, colour: str) -> None:
    places, values, lows, highs = series
    panel.fill_between(places, lows, highs, color=colour, alpha=0.15, linewidth=0)
    panel.vlines(places, lows, highs, color=colour, alpha=0.35, linewidth=1)  # a lone point has no band
    panel.plot(places, values, "o-", color=colour, markersize=_size(places), zorder=3)
    if all(map(isnan, values)):
        panel.text(0.5, 0.5, "n/a", transform=panel.transAxes, color=GREY, ha="center", va="center")


def _whiskers(panel: Axes, series: Series) -> None:
    places, values, lows, highs = series
    left, right = panel.get_xlim()
    places = [place + 0.022 * (right - left) for place in places]  # aside, or an equal rate would hide it
    panel.vlines(places, lows, highs, color=ORANGE, alpha=0.55, linewidth=1)
    panel.plot(places, values, "s--", color=ORANGE, markerfacecolor="white", markersize=_size(places), linewidth=1.2)


def _size(places: Sequence[float]) -> float:
    return 5 if len(places) < 10 else 3
