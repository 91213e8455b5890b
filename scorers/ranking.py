"""Who leads, and whether the records are enough to say so."""

from collections.abc import Sequence
from dataclasses import dataclass

from milepost.scorers.decisions.differences import SUCCESS, Difference, difference
from milepost.scorers.decisions.pairing import pair, side
from milepost.scorers.decisions.significance import LEVEL, holm
from milepost.scorers.figures import Figure, Group
from milepost.scorers.pool import Pool


@dataclass(frozen=True)
class Rival:
    group: Group
    gap: Difference | None  # from the leader to this one, on the tasks that they met alike
    p_adjusted: float

    @property
    def is_behind(self) -> bool:
        return self.gap is not None and self.gap.change < 0 and self.p_adjusted <= LEVEL


@dataclass(frozen=True)
class Lead:
    leader: Group
    rivals: tuple[Rival, ...]  # best first
    fragile: bool  # errors and unfinished trials could put a rival level or ahead

    @property
    def close(self) -> list[Group]:
        return [rival.group for rival in self.rivals if not rival.is_behind]


def ranked(groups: Sequence[Group], key: str) -> list[Group]:
    """Best first; those without the figure last."""
    return sorted(groups, key=lambda group: 1 if (value := group.metrics[key].value) is None else -value)


def contenders(groups: Sequence[Group], key: str) -> list[Group]:
    """Scripted and simulated agents compete only where there is no other: the reference would always win."""
    real = [group for group in groups if not group.label]
    return real if _measured(real, key) else list(groups)


def lead(pool: Pool, groups: Sequence[Group], key: str) -> Lead | None:
    field = contenders(ranked(groups, key), key)
    if not (measured := _measured(field, key)):
        return None
    leader, *others = measured
    first, *rest = (side(pool, str(group.keys["agent"])) for group in measured)
    gaps = [it if isinstance(it := difference(pair(first, one), SUCCESS[key]), Difference) else None for one in rest]
    chances = holm([gap.tails.either if gap else 1 for gap in gaps])
    missing = any(group.counts.errors or group.counts.unfinished for group in field)
    fragile = missing and any(_bounds(it.metrics[key])[1] >= _bounds(leader.metrics[key])[0] for it in field[1:])
    return Lead(leader, tuple(map(Rival, others, gaps, chances)), fragile)


def frontier(groups: Sequence[Group]) -> list[str]:
    """The agents, cheapest first, for which no other is as cheap and passes as often, and is better at either.

    One that never passes is no choice, however cheap.
    """
    known = [(it.metrics["cost_per_trial"].value, it.metrics["pass_rate"].value, it.keys["agent"]) for it in groups]
    points = sorted((cost, -rate, str(name)) for cost, rate, name in known if cost is not None and rate)
    kept = points[:1]
    for point in points[1:]:
        if point[1] < kept[-1][1] or point[:2] == kept[-1][:2]:
            kept.append(point)
    return [name for *_, name in kept]


def cheapest(groups: Sequence[Group]) -> Group | None:
    """For each pass. None if an agent's cost is unknown, since that one might be."""
    if any(group.metrics["cost_per_pass"].unknown_trials for group in groups):
        return None
    return min(_measured(groups, "cost_per_pass"), key=lambda it: it.metrics["cost_per_pass"].value or 0, default=None)


def _measured(groups: Sequence[Group], key: str) -> list[Group]:
    return [group for group in groups if group.metrics[key].value is not None]


def _bounds(figure: Figure) -> tuple[float, float]:
    """An agent with no scored trial could be anywhere."""
    return figure.bounds or ((0, 1) if figure.value is None else (figure.value, figure.value))
