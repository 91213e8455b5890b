"""Which agent to choose, or that it is too close to call."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from milepost.records.errors import InputError, nearest
from milepost.scorers import flags
from milepost.scorers.decisions.candidates import TRUE_COST, Candidate, candidates, with_review
from milepost.scorers.decisions.criteria import Criteria
from milepost.scorers.decisions.differences import FIRST_PASS, PASS, SUCCESS, Difference, difference, is_fragile
from milepost.scorers.decisions.pairing import Pair, agents_of, alike_tasks, pair, priced_alike, require_agent, side
from milepost.scorers.decisions.significance import LEVEL, holm, sign_flip
from milepost.scorers.estimate import floats
from milepost.scorers.pool import Pool, changed_agents
from milepost.scorers.ranking import frontier

_NAMED = 10


@dataclass(frozen=True)
class Recommendation:
    by: str  # the metric that ranks them
    leader: Candidate
    close: Sequence[Candidate]  # that it has not been shown to beat
    rivals: int
    fragile: bool  # errors and unfinished trials are what keeps some rival close


@dataclass(frozen=True)
class Selection:
    criteria: Criteria
    metric: str  # of capability
    candidates: Sequence[Candidate]  # the best first
    frontier: Sequence[str]  # the cheapest first
    recommendation: Recommendation | None  # None if no agent qualifies
    tasks: int
    left_out: int  # tasks on which the agents can't all be set side by side


def select(pool: Pool, criteria: Criteria, named: Sequence[str] = ()) -> Selection:
    """Among all the agents, or those `named`."""
    agents = [require_agent(pool, name) for name in dict.fromkeys(named)] or agents_of(pool)
    _refuse_blends(pool, agents)
    _refuse_misspelt_access(agents_of(pool), criteria)
    shared, table = _shared_tasks(pool, agents), pool.table[pool.table["agent"].isin(agents)]
    common = replace(pool, table=table[table["task"].isin(shared)])
    knows_hints = flags.first_pass(common.table)[common.table["scored"]].notna().all()
    metric = criteria.metric or (FIRST_PASS.key if knows_hints else PASS.key)
    found = candidates(table, shared, [record for run in pool.runs for record in run.records], criteria, metric)
    # The reference would always win, so stand-ins compete only where there is nothing else.
    field = [it for it in found if not it.group.label] or found
    qualified = [it for it in field if it.qualifies]
    same_rates = priced_alike(side(pool, it.name) for it in qualified)
    priced = same_rates and all(_value(it, TRUE_COST) is not None for it in qualified)
    by = TRUE_COST if criteria.prefer == "cost" and priced else metric

    def rank(candidate: Candidate) -> tuple[bool, bool, float]:
        value = _value(candidate, by)
        return candidate not in qualified, value is None, (value or 0) * (1 if by == TRUE_COST else -1)

    ranked = sorted(found, key=rank)
    recommendation = _recommend(pool, common, criteria, ranked[: len(qualified)], by) if qualified else None
    left_out = table["task"].nunique() - len(shared)
    edge = frontier([it.group for it in field]) if priced_alike(side(pool, it.name) for it in field) else []
    return Selection(criteria, metric, ranked, edge, recommendation, len(shared), left_out)


def _refuse_blends(pool: Pool, agents: Sequence[str]) -> None:
    for name in set(agents) & set(changed_agents(pool.runs, pool.table)):
        raise InputError(
            f"'{name}' is not the same agent throughout {side(pool, name).run}, and a blend is nothing to choose. "
            "Leave out a run, or set two side by side with `milepost compare`."
        )


def _refuse_misspelt_access(agents: Sequence[str], criteria: Criteria) -> None:
    """A standing file may name agents that were not run. But a slip would let in one that is barred."""
    unstated = [name for name in agents if name not in criteria.access]
    for name in (name for name in criteria.access if name not in agents):
        if meant := nearest(name, unstated):
            raise InputError(
                f"--criteria: access: these runs have no agent '{name}'. Did you mean '{meant}'? "
                "If not, state that one's access too."
            )


def _shared_tasks(pool: Pool, agents: Sequence[str]) -> set[str]:
    if not (sides := [side(pool, name) for name in agents]):
        raise InputError("There are no trials to select from. Name a run that has some.")
    if shared := alike_tasks(sides):
        return shared
    each = "; ".join(f"{it.agent} has {it.scored['task'].nunique():,} in {it.run}" for it in sides[:_NAMED])
    raise InputError(
        "There is no task that every agent was scored on, under the same version, supervisor, limits and policy "
        f"({each}). "
        "Leave out a run, or choose agents with --agent."
    )


def _recommend(pool: Pool, common: Pool, criteria: Criteria, ranked: Sequence[Candidate], by: str) -> Recommendation:
    leader, *rivals = ranked
    pairs = [pair(side(common, leader.name), side(common, rival.name)) for rival in rivals]
    chances = holm([_cost_test(one, criteria) if by == TRUE_COST else _rate_test(one, by) for one in pairs])
    behind = [it for it, p in zip(rivals, chances, strict=True) if p <= LEVEL]
    fragile = [it for it in behind if _missing_trials_matter(pool, leader, it, by)]
    close = [it for it in rivals if it in fragile or it not in behind]
    return Recommendation(by, leader, close, len(rivals), bool(fragile))


def _missing_trials_matter(pool: Pool, leader: Candidate, rival: Candidate, by: str) -> bool:
    if by == TRUE_COST:  # the leader's errors already count as costs with no pass
        rate, cost = rival.group.metrics["pass_rate"], _value(rival, by) or 0
        return bool(rate.bounds and cost * rate.bounds[0] / rate.bounds[1] <= (_value(leader, by) or 0))
    one = pair(side(pool, leader.name), side(pool, rival.name))
    return isinstance(found := difference(one, SUCCESS[by]), Difference) and is_fragile(one, found)


def _rate_test(one: Pair, key: str) -> float:
    found = difference(one, SUCCESS[key])
    return found.tails.either if isinstance(found, Difference) else 1


def _cost_test(one: Pair, criteria: Criteria) -> float:
    """Each task's part in the difference of the two ratios, about the ratio that they would share."""

    def sums(table: pd.DataFrame) -> np.ndarray:
        trials = with_review(table[table["finished"]], criteria.review)
        each = pd.DataFrame({"cost": floats(trials["cost"]), "passes": floats(flags.passed(trials))})
        return each.groupby(trials["task"].to_numpy()).sum().to_numpy().T

    (old_cost, old_passes), (new_cost, new_passes) = sums(one.before.table), sums(one.after.table)
    shared = (old_cost.sum() + new_cost.sum()) / (old_passes.sum() + new_passes.sum())
    old, new = (
        (cost - shared * passes) / passes.sum() for cost, passes in ((old_cost, old_passes), (new_cost, new_passes))
    )
    return sign_flip(new - old).either


def _value(candidate: Candidate, key: str) -> float | None:
    return candidate.group.metrics[key].value
