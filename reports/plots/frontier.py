"""Pass rate against cost, with a line through the agents that no other beats on both."""

from collections.abc import Sequence

from matplotlib.figure import Figure as Plot
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator, PercentFormatter

from milepost.reports import wording
from milepost.reports.plots.canvas import BLUE, GREY, agent_names, caption
from milepost.scorers.figures import Group, Unit

_WIDE = 20  # costs that span this factor get a logarithmic axis


def frontier_plot(agents: Sequence[Group], frontier: Sequence[str], note: str | None = None) -> Plot:
    """Marks are numbered, since names would cover each other. With a `note`, it has a title and its own key."""
    plot = Plot(figsize=(9, max(4.8, 1.5 + 0.2 * len(agents))) if note else (4.8, 3.8), layout="constrained")
    panel = plot.subplots()
    places = {}
    for number, agent in enumerate(agents, 1):
        cost, rate, name = agent.metrics["cost_per_trial"].value, agent.metrics["pass_rate"], agent.keys["agent"]
        if cost is None or rate.value is None:
            continue
        places[name] = cost, rate.value
        colour, fill, shape = ("white", BLUE, "circle") if name in frontier else (GREY, "white", "square")
        box = {"boxstyle": f"{shape},pad=0.2", "facecolor": fill, "edgecolor": BLUE if name in frontier else GREY}
        panel.vlines(cost, rate.low or 0, rate.high or 0, color=GREY, alpha=0.4, linewidth=1)
        layer = 4 + (name in frontier)
        panel.text(*places[name], str(number), color=colour, size=7.5, ha="center", va="center", bbox=box, zorder=layer)
    panel.plot(*zip(*(places[name] for name in frontier), strict=True), color=BLUE, linewidth=1.5)
    costs = [cost for cost, _ in places.values()]
    if max(costs) > _WIDE * min(costs) > 0:
        panel.set_xscale("log")
        panel.xaxis.set(major_locator=LogLocator(subs=(1, 3) if max(costs) < 1000 * min(costs) else (1,)))
        panel.xaxis.set_minor_locator(NullLocator())
    else:
        panel.set_xlim(-0.05 * (max(costs) or 1), 1.1 * (max(costs) or 1))
    panel.xaxis.set_major_formatter(
        FuncFormatter(lambda usd, _: wording.number(max(usd, 0), Unit.USD).removesuffix(".00"))
    )
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    panel.set(ylim=(-0.05, 1.05), xlabel="Cost per trial", ylabel="Passed")
    panel.grid()
    if note:
        names = (name.replace("\n[", " [").replace("\n", "") for name in agent_names(agents, 20))
        key = "\n".join(f"{number}  {name}" for number, name in enumerate(names, 1))
        panel.text(1.03, 1, key, transform=panel.transAxes, va="top", size=8, linespacing=1.5)
        caption(plot, "Pass rate against cost", f"Blue circles: no other agent is both cheaper and better. {note}")
    return plot
