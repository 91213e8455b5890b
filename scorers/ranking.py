"""Who leads, and whether the records are enough to say so."""

from collections.abc import Sequence
from dataclasses import dataclass

from milepost.scorers.figures import Figure, Group


@dataclass(frozen=True)
class Lead:
    leader: Group
    rivals: tuple[Group, ...]  # best first
    close: tuple[Group, ...]  # rivals whose intervals overlap the leader's
    fragile: bool  # errors and unfinished trials could put a rival level or ahead


def ranked(groups: Sequence[Group], key: str) -> list[Group]:
    """Best first; those without the figure last."""
    return sorted(groups, key=lambda group: 1 if (value := group.metrics[key].value) is None else -value)


def lead(groups: Sequence[Group], key: str) -> Lead | None:
    """Scripted and simulated agents compete only where there is no other: the reference would always win."""
    order = ranked(groups, key)
    real = [group for group in order if not group.label]
    field = real if _measured(real, key) else order
    if not (measured := _measured(field, key)):
        return None
    leader, *rivals = measured
    best = leader.metrics[key]
    close = tuple(rival for rival in rivals if (rival.metrics[key].high or 1) >= (best.low or 0))
    missing = any(group.counts.errors or group.counts.unfinished for group in field)
    fragile = missing and any(_bounds(other.metrics[key])[1] >= _bounds(best)[0] for other in field[1:])
    return Lead(leader, tuple(rivals), close, fragile)


def _measured(groups: Sequence[Group], key: str) -> list[Group]:
    return [group for group in groups if group.metrics[key].value is not None]


def _bounds(figure: Figure) -> tuple[float, float]:
    """An agent with no scored trial could be anywhere."""
    return figure.bounds or ((0, 1) if figure.value is None else (figure.value, figure.value))
