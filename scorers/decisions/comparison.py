"""Whether one agent is better than another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import ceil, log2, sqrt

import numpy as np
import pandas as pd
from scipy.special import ndtri

from milepost.records.errors import InputError
from milepost.scorers.decisions.differences import FIRST_PASS, MEASURES, PASS, Difference, difference, is_fragile
from milepost.scorers.decisions.pairing import Pair, agents_of, match_agents, pair, require_agent, side
from milepost.scorers.decisions.significance import LEVEL, holm, sign_flip
from milepost.scorers.estimate import floats
from milepost.scorers.pool import Pool

POWER = 0.8


class Verdict(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    TOO_CLOSE = "too_close"


@dataclass(frozen=True)
class Finding:
    difference: Difference
    p: float
    p_adjusted: float  # for all the findings of one command
    p_families: float | None  # with each family as one unit, where there are several
    fragile: bool  # it is significant, but errors and unfinished trials could undo it

    @property
    def is_noise(self) -> bool:
        """It is significant, but a busier machine could explain it."""
        return self.p_adjusted <= LEVEL and 0 < abs(self.difference.change) <= self.difference.noise

    @property
    def verdict(self) -> Verdict:
        if self.p_adjusted > LEVEL or self.fragile or self.is_noise:
            return Verdict.TOO_CLOSE
        rose = self.difference.change > 0
        return Verdict.BETTER if rose == self.difference.measure.more_is_better else Verdict.WORSE


@dataclass(frozen=True)
class Flip:
    task: str
    before: tuple[int, int]  # passes and attempts
    after: tuple[int, int]
    rose: bool


@dataclass(frozen=True)
class Comparison:
    pair: Pair
    findings: Mapping[str, Finding]
    unjudged: Mapping[str, str]  # with the reason
    level: float  # that the strongest finding must reach, given how many there are

    @property
    def headline(self) -> Finding | None:
        return self.findings.get(FIRST_PASS.key) or self.findings.get(PASS.key)

    @property
    def flips(self) -> list[Flip]:
        return flips(self.headline.difference) if self.headline else []

    @property
    def more_tasks(self) -> int | None:
        """That would settle the headline, were the difference as seen. None if it is settled, or none was seen."""
        if not self.headline or self.headline.p_adjusted <= LEVEL:
            return None
        changes = self.headline.difference.by_task
        if abs(changes.mean()) < 1e-9:
            return None
        spread = float(ndtri(1 - self.level / 2)) * sqrt((changes**2).mean()) + float(ndtri(POWER)) * changes.std()
        # The normal curve is too hopeful where few tasks differ: the exact test needs so many of them, all one way.
        least = ceil(log2(2 / self.level)) / np.count_nonzero(changes) * len(changes)
        return max(1, ceil(max((spread / changes.mean()) ** 2 + 1 / abs(changes.mean()), least)) - len(changes))

    @property
    def more_trials(self) -> int | None:
        """On both sides together, at the present number of attempts."""
        if not (self.headline and self.more_tasks):
            return None
        seen = self.headline.difference
        return ceil(self.more_tasks * sum(map(len, (*seen.olds, *seen.news))) / len(seen.tasks))


def compare(first: Pool, second: Pool | None, named: Sequence[str] = ()) -> list[Comparison]:
    return compare_pairs(match_agents(first, second, named) if second else _within(first, named))


def compare_pairs(pairs: Sequence[Pair]) -> list[Comparison]:
    found = [{measure.key: difference(one, measure) for measure in MEASURES} for one in pairs]
    tested = [it for each in found for it in each.values() if isinstance(it, Difference)]
    adjusted = iter(holm([it.tails.either for it in tested]))
    return [
        Comparison(
            one,
            {key: _finding(one, it, next(adjusted)) for key, it in each.items() if isinstance(it, Difference)},
            {key: it for key, it in each.items() if isinstance(it, str)},
            LEVEL / max(1, len(tested)),
        )
        for one, each in zip(pairs, found, strict=True)
    ]


def flips(rate: Difference) -> list[Flip]:
    """The tasks whose result changed, from the worst fall to the best rise."""
    return [
        Flip(rate.tasks[at], _tally(rate.olds[at]), _tally(rate.news[at]), bool(rate.by_task[at] > 0))
        for at in np.argsort(rate.by_task, kind="stable")
        if abs(rate.by_task[at]) > 1e-9
    ]


def _finding(one: Pair, found: Difference, chance: float) -> Finding:
    fragile = chance <= LEVEL and is_fragile(one, found)
    return Finding(found, found.tails.either, chance, _across_families(one, found), fragile)


def _tally(passes: np.ndarray) -> tuple[int, int]:
    return int(passes.sum()), len(passes)


def _within(pool: Pool, named: Sequence[str]) -> list[Pair]:
    """The first agent against each of the others."""
    chosen = [require_agent(pool, name) for name in dict.fromkeys(named)]
    names = chosen if len(chosen) > 1 else list(dict.fromkeys([*chosen, *agents_of(pool)]))
    if len(names) < 2:
        raise InputError(f"{pool.runs[0].path}: has fewer than two agents. Name a second run to compare it with.")
    first, *others = (side(pool, name) for name in names)
    return [pair(first, other) for other in others]


def _across_families(one: Pair, found: Difference) -> float | None:
    families = one.after.scored.groupby("task")["family"].first().reindex(found.tasks)
    if families.nunique() < 2:
        return None
    clusters = families.fillna(pd.Series(found.tasks, index=families.index) + "\0")
    return sign_flip(floats(pd.Series(found.by_task).groupby(clusters.to_numpy()).sum())).either
