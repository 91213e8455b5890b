"""The curves that a report draws: which figures, along what."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor, log2

from milepost.scorers.curve import Axis
from milepost.scorers.figures import Group, Key
from milepost.scorers.overview import Overview

COST = "cost_per_trial"
PER_MILESTONE = "milestone_first_pass_rate"
_TICKS = 5
_WORDS = {
    Axis.MILESTONES: ("Pass rate by length", "Milestones"),
    Axis.HUMAN_MINUTES: ("Pass rate by human time", "A person’s minutes"),
    Axis.STEPS: ("Pass rate by step allowance", "Steps allowed"),
}


@dataclass(frozen=True)
class Curve:
    field: str  # of the points' keys; it also names the files
    title: str
    x_label: str
    agents: Sequence[Group]
    points: Sequence[Group]
    places: Mapping[Key, float]  # from left to right
    ticks: Mapping[float, str]
    keys: Sequence[str]  # the headline rate first


def curves(overview: Overview) -> dict[str, Curve]:
    """Those that the records have the headline rate for."""
    return {it.field: it for it in _curves(overview) if it.keys[:1] == [overview.headline]}


def _curves(overview: Overview) -> Iterator[Curve]:
    def known(points: Sequence[Group], *keys: str) -> list[str]:
        wanted = dict.fromkeys((overview.headline, *keys))
        return [key for key in wanted if any(it.metrics[key].value is not None for it in points)]

    beside = ["pass_rate"] * (overview.headline == "first_pass_rate")
    if len(overview.tiers) > 1:
        places: dict[Key, float] = {tier: at for at, tier in enumerate(overview.tiers)}
        keys = known(overview.workloads, *beside, PER_MILESTONE, COST)
        ticks = {at: str(tier) for tier, at in places.items()}
        yield Curve("workload", "Pass rate by workload", "", overview.agents, overview.workloads, places, ticks, keys)
    for axis, agents in overview.curves.items():
        points = [point for agent in agents for point in agent.points if point.keys[axis]]
        places = {size: log2(size) for size in sorted({float(it.keys[axis] or 0) for it in points})}
        keys = known(points, *(beside if axis is Axis.STEPS else [PER_MILESTONE]))
        yield Curve(axis.value, *_WORDS[axis], agents, points, places, _powers(list(places.values())), keys)
    if overview.trends:
        points = [run for trend in overview.trends for run in trend.runs]
        places = {name: at for at, name in enumerate(overview.run_days)}
        days = [f"{day:%m-%d}" for day in overview.run_days.values()]
        labels = days if len(set(days)) == len(days) else [str(at) for at in range(1, len(days) + 1)]
        ticks = {at: labels[at] for at in range(len(labels) - 1, -1, -ceil(len(labels) / _TICKS))}
        agents = [trend.agent for trend in overview.trends]
        x_label = "Month and day" if labels is days else "Run, from the oldest"
        yield Curve("run", "Pass rate from run to run", x_label, agents, points, places, ticks, known(points, COST))


def _powers(places: Sequence[float]) -> dict[float, str]:
    powers = range(floor(min(places, default=0)), ceil(max(places, default=0)) + 1)
    return {
        power: f"{2**power:,}" if power >= 0 else f"{2**power:.2g}" for power in powers[:: ceil(len(powers) / _TICKS)]
    }
