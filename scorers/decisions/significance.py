"""Paired tests, with the task as the unit. docs/comparing.md gives the reasons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import exp

import numpy as np
from scipy.special import bdtr

from milepost.scorers.grouping import Floats

LEVEL = 0.05
_TIE = 1e-9  # sums of thirds, say, differ in their last digits
_NUMBERS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Tails:
    """The chance, if nothing differed, of a total at least this low, and at least this high."""

    lower: float
    higher: float

    @property
    def either(self) -> float:
        return min(1, 2 * min(self.lower, self.higher))


def sign_flip(differences: Floats) -> Tails:
    """If nothing differs, each task's difference could as well have had the other sign.

    With one attempt a task this is the exact McNemar test.
    """
    moved = np.sort(differences[np.abs(differences) > _TIE])
    if not len(moved):
        return Tails(1, 1)
    if np.ptp(np.abs(moved)) < _TIE:
        up = int((moved > 0).sum())
        return Tails(float(bdtr(up, len(moved), 0.5)), float(bdtr(len(moved) - up, len(moved), 0.5)))
    rng = np.random.default_rng(0)
    totals = [
        (2 * rng.integers(2, size=(count, len(moved)), dtype=np.int8) - 1) @ moved for count in _draws(len(moved))
    ]
    return _rank(moved.sum(), np.concatenate(totals), 2 * np.abs(moved))


def paired_test(before: Sequence[Floats], after: Sequence[Floats]) -> Tails:
    """Each has an entry for each task: the values of its trials."""
    differences = np.array([new.mean() - old.mean() for old, new in zip(before, after, strict=True)])
    tails = sign_flip(differences)
    if all(len(old) == len(new) for old, new in zip(before, after, strict=True)):
        return tails
    # One attempt against ten is mostly a little above and now and then far below, so signs are not even.
    ranges = np.array([_range_of_deals(old, new) for old, new in zip(before, after, strict=True)])
    shuffled = _rank(differences.sum(), _shuffled_totals(before, after), ranges)
    return Tails(max(tails.lower, shuffled.lower), max(tails.higher, shuffled.higher))


def holm(chances: Sequence[float]) -> list[float]:
    """Adjusted, so that the chance of any false finding among them all is at most the level."""
    order = np.argsort(chances, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(chances)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, chance) for chance in adjusted.tolist()]


def _shuffled_totals(before: Sequence[Floats], after: Sequence[Floats]) -> Floats:
    """What the total would be if each task's trials were dealt afresh to the two sides."""
    shapes: dict[tuple[int, int], list[Floats]] = {}
    for old, new in zip(before, after, strict=True):
        if np.ptp(pooled := np.concatenate([old, new])):
            shapes.setdefault((len(old), len(new)), []).append(np.sort(pooled))
    rng, totals = np.random.default_rng(0), []
    for count in _draws(sum(sum(shape) * len(tasks) for shape, tasks in shapes.items())):
        total = np.zeros(count)
        for (olds, news), tasks in sorted(shapes.items()):
            dealt = rng.permuted(np.tile(tasks, (count, 1, 1)), axis=2)
            total += dealt[:, :, olds:].sum(axis=(1, 2)) / news - dealt[:, :, :olds].sum(axis=(1, 2)) / olds
        totals.append(total)
    return np.concatenate(totals)


def _range_of_deals(old: Floats, new: Floats) -> float:
    pooled, share = np.sort(np.concatenate([old, new])), min(len(old), len(new))
    return float((pooled[-share:].sum() - pooled[:share].sum()) * (1 / len(old) + 1 / len(new)))


def _draws(size: int) -> Iterator[int]:
    """Batches of 20,000 draws in all, or as few as 2,000 where each is of many numbers."""
    total = min(20_000, max(2_000, 4_000_000 // max(size, 1)))
    batch = max(1, _NUMBERS_AT_ONCE // max(size, 1))
    return (min(batch, total - start) for start in range(0, total, batch))


def _rank(total: float, drawn: Floats, ranges: Floats) -> Tails:
    """The observed total counts as one more draw, which keeps the test exact however few there are.

    Past every draw, that alone would leave p too large to survive a correction for many agents. There, Hoeffding's
    bound on a sum of terms with these `ranges` takes over.
    """
    margin = _TIE * max(1, float(np.abs(drawn).max()))
    counts = (drawn <= total + margin).sum(), (drawn >= total - margin).sum()
    lower, higher = ((int(count) + 1) / (len(drawn) + 1) for count in counts)
    if all(counts):
        return Tails(lower, higher)
    bound = exp(-2 * total**2 / float((ranges**2).sum()))
    return Tails(min(lower, bound), higher) if total < 0 else Tails(lower, min(higher, bound))
