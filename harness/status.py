"""How a run stands, worked out from its folder while it goes or after."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from math import fsum
from pathlib import Path
from typing import Literal

from msgspec import Struct

from milepost.harness.presence import running_since
from milepost.harness.supervisors.human.inbox import Inbox
from milepost.harness.supervisors.human.wire import Item
from milepost.records import events as e
from milepost.records.costs import trial_cost
from milepost.records.history import events_of, in_force
from milepost.records.plan import PlannedTrial
from milepost.records.rates import Rates
from milepost.records.record import Outcome
from milepost.records.run_folder import TRIALS, read_events, read_run
from milepost.records.text import printable


class OpenTrial(Struct, frozen=True, kw_only=True):
    trial_id: str
    task_id: str
    agent: str
    state: Literal["working", "judging", "waiting", "paused"]
    reason: str | None  # for a pause
    milestone: str | None
    round: int | None
    steps: int
    usd_at_least: float  # its open sandboxes and calls are yet to be counted
    budget_usd: float | None
    waiting_for: tuple[Item, ...]


class Status(Struct, frozen=True, kw_only=True):
    schema_version: Literal[1] = 1
    state: Literal["running", "paused", "done"]
    trials: int
    ended: dict[Outcome, int]
    not_started: int
    open: tuple[OpenTrial, ...]
    usd: float | None  # None until every trial's cost is known
    usd_at_least: float
    usd_unfinished: float  # the part of that in open trials


def read_status(path: Path) -> Status:
    since = running_since(path)  # first, so that a run which ends meanwhile is not called paused
    run = read_run(path)
    items = Inbox(path).items() if since else []
    begun = tuple(
        _open_trial(trial, log, run.plan.rates, since, items)
        for trial in run.unfinished
        if run.plan.rates and (log := in_force(read_events(path / TRIALS / trial.id)))
    )
    costs = [record.cost for record in run.records]
    unfinished = fsum(trial.usd_at_least for trial in begun)
    at_least = unfinished + fsum(cost.total or cost.at_least or 0 for cost in costs)
    return Status(
        state="running" if since else "paused" if run.unfinished else "done",
        trials=len(run.records) + len(run.unfinished),
        ended=dict(Counter(record.outcome for record in run.records)),
        not_started=len(run.unfinished) - len(begun),
        open=begun,
        usd=None if begun or any(cost.total is None for cost in costs) else at_least,
        usd_at_least=at_least,
        usd_unfinished=unfinished,
    )


def as_lines(status: Status) -> Iterator[str]:
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in status.ended.items())
    yield (
        f"{status.state.capitalize()}: {sum(status.ended.values())} of {status.trials} trials have ended"
        f"{outcomes and f' ({outcomes})'}, {len(status.open)} open, {status.not_started} not started."
    )
    in_open = f", ${status.usd_unfinished:,.2f} of it in open trials" if status.open else ""
    yield f"Spent {'at least ' * (status.usd is None)}${status.usd_at_least:,.2f}{in_open}."
    for trial in status.open:
        place = f" at '{trial.milestone}', round {trial.round}" if trial.milestone else ""
        budget = f" of a budget of ${trial.budget_usd:,.2f}" if trial.budget_usd else ""
        reason = f" ({trial.reason})" if trial.reason else ""
        yield printable(f"  {trial.trial_id}: {trial.state}{place}{reason}; ${trial.usd_at_least:,.2f}{budget}")
        for item in trial.waiting_for:
            taken = f", with {item.taken_by}" if item.taken_by else ""
            yield printable(f"    {item.kind} {item.id}{taken}: {item.summary}")


def _open_trial(
    trial: PlannedTrial, log: Sequence[e.LoggedEvent], rates: Rates, since: datetime | None, items: Sequence[Item]
) -> OpenTrial:
    milestone = number = reason = None
    live = judging = False
    for line in log:
        match line.event:
            case e.TrialStarted(started=began) | e.TrialResumed(resumed=began):
                live, reason = since is not None and began >= since, None
            case e.TrialPaused() | e.TrialEnded():
                live, reason = False, line.event.reason
            case e.MilestoneStarted():
                milestone = line.event.milestone
            case e.RoundStarted():
                number, judging = line.event.round, False
            case e.Submitted():
                judging = True
    waiting = tuple(item for item in items if item.trial_id == trial.id)
    cost = trial_cost(log, rates, None)
    return OpenTrial(
        trial_id=trial.id,
        task_id=trial.task_id,
        agent=trial.agent,
        state="paused" if not live else "waiting" if waiting else "judging" if judging else "working",
        reason=reason,
        milestone=milestone,
        round=number,
        steps=len(events_of(log, e.StepTaken)),
        usd_at_least=cost.total or cost.at_least or 0,
        budget_usd=trial.budget.usd if trial.budget else None,
        waiting_for=waiting,
    )
