"""Watches a trial for what earns a warning, and holds it for review where the policy says so."""

import threading
from dataclasses import replace
from math import floor

from milepost.harness.errors import AgentStoppedError, SteppedInError
from milepost.harness.journal import Journal
from milepost.harness.limits.allowance import HALTS, Allowance
from milepost.harness.place import Place
from milepost.harness.supervisors.protocol import Decision, Hold, Supervisor
from milepost.harness.tasks.task import Milestone, Task
from milepost.records import events as e
from milepost.records.costs import dollars
from milepost.records.events import Act, HoldReason
from milepost.records.history import in_force
from milepost.records.policy import Policy
from milepost.records.rates import Rates
from milepost.records.record import Budget, Stop


class Holds:
    """For one trial. Threads may share one."""

    def __init__(
        self,
        policy: Policy,
        task: Task,
        budget: Budget | None,
        rates: Rates,
        supervisor: Supervisor,
        allowance: Allowance,
        journal: Journal,
        place: Place,
    ) -> None:
        self._policy = policy
        self._task = task
        self._budget = budget
        self._rates = rates
        self._supervisor = supervisor
        self._allowance = allowance
        self._journal = journal
        self._place = place
        self._turn = threading.Lock()
        self._cost = self._spend = 0.0  # all of it, and the part for models and tools
        self._over_budget = False
        self._warnings: dict[HoldReason, str] = {}  # that still await their review
        self._marks = dict.fromkeys((HoldReason.TIME, HoldReason.SPEND), 0)
        for line in in_force(journal.events):
            self._count(line.event)
        journal.listeners.append(self._follow)

    @property
    def is_due(self) -> bool:
        return self._turn.locked() or self._next_due() is not None

    def before(self, next_step: str) -> None:
        """Waits out any review that is due. Raises if the agent is not to go on as it was."""
        if not self.is_due:
            return
        with self._allowance.clock.waiting(), self._turn:
            while due := self._next_due():
                self._allowance.check()
                reason, mark, detail = due
                try:
                    decision = self._review(Hold(reason, detail, self._place.hinted, next_step), mark)
                except HALTS as error:
                    raise self._allowance.halt(error) from None
                if decision.act is Act.FAIL and reason is HoldReason.LOOP:
                    raise self._allowance.halt(AgentStoppedError(Stop.LOOP, detail))
                if decision.act is not Act.CONTINUE:
                    raise self._allowance.halt(SteppedInError(decision))

    def at_milestone(self, milestone: Milestone) -> Decision | None:
        """After its checks have passed. None lets it stand."""
        if not self._policy.checkpoints.milestones:
            return None
        later = self._task.milestones[len(self._place.ended) + 1 :]
        next_step = f"the milestone '{later[0].id}'" if later else "final acceptance"
        decision = self._review(
            Hold(HoldReason.MILESTONE, f"'{milestone.id}' passed its checks", self._place.hinted, next_step)
        )
        return None if decision.act is Act.CONTINUE else decision

    def on_loop(self, detail: str) -> None:
        self._journal.log(e.Warned(kind="loop", detail=detail))
        if HoldReason.LOOP not in self._policy.hold_on:
            raise self._allowance.halt(AgentStoppedError(Stop.LOOP, detail))

    def _review(self, hold: Hold, mark: int = 0) -> Decision:
        decision = self._supervisor.review(hold, self._task.milestones[len(self._place.ended)])
        self._journal.log(
            e.Reviewed(reason=hold.reason, mark=mark, act=decision.act, words=decision.text, by=decision.by)
        )
        ends = decision.act in (Act.CANCEL, Act.FAIL)
        return (
            replace(decision, text=f"ended at a review, when {hold.detail}") if ends and not decision.text else decision
        )

    def _next_due(self) -> tuple[HoldReason, int, str] | None:
        for reason, detail in list(self._warnings.items()):
            return reason, 0, detail
        every, minutes = self._policy.checkpoints, self._allowance.clock.seconds / 60
        for reason, amount, interval, detail in (
            (HoldReason.TIME, minutes, every.minutes, f"the agent had worked for {minutes:.1f} minutes"),
            (HoldReason.SPEND, self._spend, every.usd, f"its calls had cost ${self._spend:.2f}"),
        ):
            if interval and (mark := floor(amount / interval)) > self._marks[reason]:
                return reason, mark, detail
        return None

    def _follow(self, event: e.Event) -> None:
        self._count(event)
        if self._budget and self._cost > self._budget.usd and not self._over_budget:
            self._over_budget = True
            detail = f"its cost of ${self._cost:,.2f} passed its budget of ${self._budget.usd:,.2f}"
            self._journal.log(e.Warned(kind="budget", detail=detail))

    def _count(self, event: e.Event) -> None:
        amount = dollars(event, self._rates) or 0
        self._cost += amount
        match event:
            case e.ModelCalled() | e.ToolCalled() | e.HostedToolUsed() | e.TaskToolCalled():
                self._spend += amount
            case e.Warned():
                self._over_budget |= event.kind == "budget"
                if event.kind in self._policy.hold_on:
                    self._warnings[HoldReason(event.kind)] = event.detail
            case e.Reviewed():
                self._warnings.pop(event.reason, None)
                self._marks[event.reason] = event.mark
