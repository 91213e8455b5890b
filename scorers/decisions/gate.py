"""Whether a run is worse than its baseline, or there is too little evidence to say that it is not."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from milepost.scorers.decisions.differences import (
    COST,
    COST_MARGIN,
    FIRST_PASS,
    MEASURES,
    PASS,
    Difference,
    difference,
    supposing,
)
from milepost.scorers.decisions.limits import Limit
from milepost.scorers.decisions.pairing import Pair, Side, agents_of, match_agents, side
from milepost.scorers.decisions.significance import LEVEL, holm, paired_test, sign_flip
from milepost.scorers.figures import Figure
from milepost.scorers.metrics import find_metric
from milepost.scorers.pool import Pool
from milepost.scorers.score import score

_RATES = (FIRST_PASS, PASS)
_LEAP = 0.5  # of cost


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    INCONCLUSIVE = "inconclusive"
    NOT_JUDGED = "not_judged"


@dataclass(frozen=True)
class Rules:
    tolerance: float = 0.2  # the largest drop that may go unseen
    cost_margin: float = COST_MARGIN
    most_missing: float = 0.1  # of trials, or of the baseline's tasks
    limits: Sequence[Limit] = ()


@dataclass(frozen=True)
class Change:
    """One figure against the baseline's."""

    key: str
    status: Status
    difference: Difference | None = None
    p_adjusted: float | None = None
    reason: str | None = None  # why it was not judged, or can't be told


@dataclass(frozen=True)
class Held:
    """One figure against a floor or a ceiling."""

    limit: Limit
    figure: Figure
    status: Status


@dataclass(frozen=True)
class AgentGate:
    after: Side
    pair: Pair | None  # None if the baseline lacks the agent
    changes: Sequence[Change]
    limits: Sequence[Held]
    smallest_drop: float | None  # None where none could have been seen
    doubts: Sequence[str]  # why the evidence is too thin

    @property
    def headline(self) -> Difference | None:
        return next((it.difference for it in self.changes if it.difference and it.difference.measure in _RATES), None)


@dataclass(frozen=True)
class Gate:
    rules: Rules
    agents: Sequence[AgentGate]
    doubts: Sequence[str]  # about the runs as wholes

    @property
    def status(self) -> Status:
        """A regression that shows despite missing data is still one."""
        found = {one.status for agent in self.agents for one in agent.changes}
        found |= {one.status for agent in self.agents for one in agent.limits}
        if Status.FAILED in found:
            return Status.FAILED
        doubted = self.doubts or any(agent.doubts for agent in self.agents) or Status.INCONCLUSIVE in found
        return Status.INCONCLUSIVE if doubted else Status.PASSED


def gate(run: Pool, baseline: Pool, rules: Rules, named: Sequence[str] = ()) -> Gate:
    pairs = match_agents(baseline, run, named)
    found = [[difference(one, measure) for measure in MEASURES] for one in pairs]
    tested = [it for each in found for it in each if isinstance(it, Difference)]
    adjusted = iter(adjusted_chances(tested, rules))
    level = LEVEL / max(1, len(tested))
    agents = []
    for one, each in zip(pairs, found, strict=True):
        changes = [
            Change(measure.key, Status.NOT_JUDGED, reason=it)
            if isinstance(it, str)
            else _judge(one, it, next(adjusted), level, rules)
            for measure, it in zip(MEASURES, each, strict=True)
        ]
        rates = [it for it in each if isinstance(it, Difference) and it.measure in _RATES]
        # A rate that is within the tolerance of zero can't hide a larger drop, however little there is to see.
        drops = [drop for it in rates if (drop := smallest_drop(it, level)) or it.before > rules.tolerance]
        drop = None if None in drops else max(filter(None, drops), default=None)
        agents.append(AgentGate(one.after, one, changes, _hold(one.after, rules), drop, [*_doubts(one, drop, rules)]))
    unpaired = () if named else agents_of(run)
    for new in (side(run, name) for name in unpaired if all(name != one.after.agent for one in pairs)):
        agents.append(AgentGate(new, None, (), _hold(new, rules), None, ["The baseline has no such agent."]))
    lost = [name for name in agents_of(baseline) if not named and all(name != one.before.agent for one in pairs)]
    doubts = [f"The run has no trial by {name}, which the baseline has." for name in lost]
    for name, one_pool in (("run", run), ("baseline", baseline)):
        lacking = sum(it.plan.unknown_unfinished for it in one_pool.runs)
        if lacking > rules.most_missing * (lacking + len(one_pool.table)):
            doubts.append(f"The {name}'s source planned {lacking:,} more trials than it has.")
    return Gate(rules, agents, doubts or ([] if agents else ["The run has no trials."]))


def smallest_drop(rate: Difference, level: float) -> float | None:
    """The least fall that the test would catch if passing tasks broke outright, amid as much noise as there was.

    Changes that went both ways are taken for noise. A drop that is spread over more tasks is easier to see.
    """
    changes = rate.by_task
    lesser = min(changes[changes > 0], -changes[changes < 0], key=np.sum)
    noise = np.concatenate([lesser, -lesser])
    falls = np.array(sorted((passes for old in rate.olds if (passes := old.mean())), reverse=True))

    def is_caught(broken: int) -> bool:
        return sign_flip(np.concatenate([noise, -falls[:broken]])).lower <= level

    broken = bisect_left(range(len(falls) + 1), True, key=is_caught)
    return float(falls[:broken].sum()) / len(changes) if broken <= len(falls) else None


def adjusted_chances(found: Sequence[Difference], rules: Rules) -> list[float]:
    return holm([_chance_of_as_bad(it, rules) for it in found])


def _chance_of_as_bad(found: Difference, rules: Rules) -> float:
    if found.measure is COST:
        return paired_test([old * (1 + rules.cost_margin) + found.noise for old in found.olds], found.news).higher
    return found.tails.lower if found.measure.more_is_better else found.tails.higher


def _judge(one: Pair, found: Difference, chance: float, level: float, rules: Rules) -> Change:
    change = Change(found.measure.key, Status.PASSED, found, chance)
    if chance <= LEVEL:
        return replace(change, status=Status.FAILED)
    doubt = _cost_doubt(found, rules) if found.measure is COST else _rate_doubt(one, found, level, rules)
    if doubt:
        return replace(change, status=Status.INCONCLUSIVE, reason=doubt)
    if found.measure is COST and 0.5 ** len(found.tasks) > level and len(found.tasks) < len(one.tasks):
        return Change(
            change.key, Status.NOT_JUDGED, reason=f"both runs know it for only {len(found.tasks)} of the tasks"
        )
    return change


def _cost_doubt(found: Difference, rules: Rules) -> str | None:
    """A leap on a few tasks is no pattern to a test of signs, but it is real money."""
    most = max(_LEAP, rules.cost_margin)
    return f"it rose by more than {most:.0%}" if found.after > found.before * (1 + most) + found.noise else None


def _rate_doubt(one: Pair, found: Difference, level: float, rules: Rules) -> str | None:
    if (-found.change if found.measure.more_is_better else found.change) > rules.tolerance + 1e-9:
        return "it moved by more than the tolerance"
    if found.measure in _RATES and one.after.has_missing:
        worst = supposing(one, found.measure, before=None, after=False)
        return "it would fail if the run's missing trials were fails" if worst.tails.lower <= level else None
    return None


def _hold(one: Side, rules: Rules) -> list[Held]:
    held = []
    for limit in rules.limits:
        (group,) = score(one.table, metrics=[find_metric(limit.key, one.table, limit.option)])
        status = {True: Status.PASSED, False: Status.FAILED, None: Status.INCONCLUSIVE}
        held.append(Held(limit, group.metrics[limit.key], status[limit.settled_by(group.metrics[limit.key])]))
    return held


def _doubts(one: Pair, drop: float | None, rules: Rules) -> Iterator[str]:
    for name, part in (("run", one.after), ("baseline", one.before)):
        if (missing := part.errors + part.unfinished) > rules.most_missing * len(part.table):
            yield f"{missing} of the {name}'s {len(part.table)} trials are errors or unfinished."
    if one.after.label and not one.before.label:
        yield f"The run's agent is {one.after.label}, and the baseline's is not."
    expected = one.before.scored["task"].nunique()
    if one.absent:
        yield f"The run lacks {len(one.absent)} of the baseline's {expected} tasks."
    if (unpaired := expected - len(one.tasks)) > max(len(one.absent), rules.most_missing * expected):
        yield f"{unpaired} of the baseline's {expected} tasks could not be paired."
    if drop is None:
        yield "No drop in pass rate could have been seen. Run more tasks that the baseline passes."
    elif drop > rules.tolerance + 1e-9:
        seen, tolerance = (f"{100 * share:.3g}" for share in (drop, rules.tolerance))
        yield f"A drop of under {seen} points could have gone unseen, and the tolerance is {tolerance}. Run more tasks."
