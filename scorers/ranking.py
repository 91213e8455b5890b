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
    measured = [group for group in ranked(groups, key) if group.metrics[key].value is not None]
    if not measured:
        return None
    leader, *rivals = [group for group in measured if not group.label] or measured
    best = leader.metrics[key]
    close = tuple(rival for rival in rivals if (rival.metrics[key].high or 1) >= (best.low or 0))
    missing = any(group.metrics[key].bounds for group in (leader, *rivals))
    fragile = missing and any(_bounds(rival.metrics[key])[1] >= _bounds(best)[0] for rival in rivals)
    return Lead(leader, tuple(rivals), close, fragile)


def _bounds(figure: Figure) -> tuple[float, float]:
    assert figure.value is not None
    return figure.bounds or (figure.value, figure.value)
