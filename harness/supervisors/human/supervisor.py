"""Puts each of a trial's requests to a person, and waits."""

import secrets
import shlex
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import UTC, datetime

from milepost.harness.errors import RunPausedError, SteppedInError
from milepost.harness.place import Place, place_in
from milepost.harness.supervisors.human.brief import write_brief
from milepost.harness.supervisors.human.repair import Repair
from milepost.harness.supervisors.human.waiting import Waiting
from milepost.harness.supervisors.human.wire import Choice, Decide, Item, Kind
from milepost.harness.supervisors.post import Post
from milepost.harness.supervisors.protocol import Answer, Approval, ApprovalRequest, Decision, Escalation, Hold
from milepost.harness.tasks.task import Milestone
from milepost.records.events import Act, HoldReason, Warned
from milepost.records.history import in_force
from milepost.records.secrets import mask
from milepost.records.text import printable
from milepost.records.workspaces.tree import Tree

POLL_SECONDS = 0.1
MAX_SUMMARY = 100
_ACTS = {
    Choice.CONTINUE: Act.CONTINUE,
    Choice.HINT: Act.HINT,
    Choice.ROLLBACK: Act.ROLL_BACK,
    Choice.REPAIR: Act.REPAIR,
    Choice.REFERENCE: Act.REPAIR,
    Choice.FAIL: Act.FAIL,
    Choice.CANCEL: Act.CANCEL,
}


@dataclass(frozen=True)
class _Matter:
    kind: Kind
    asked: str
    choices: tuple[Choice, ...]
    next_step: str | None = None
    approval: ApprovalRequest | None = None
    mid_round: bool = True  # else the agent has submitted, and its own limits no longer matter


class Human:
    def __init__(self, post: Post) -> None:
        self._post = post

    def answer(self, question: str, milestone: Milestone) -> Answer:
        said = self._interrupt(_Matter("question", question, (Choice.ANSWER,)), milestone)
        return Answer(said.text, bool(said.needed), said.by)

    def approve(self, request: ApprovalRequest, milestone: Milestone) -> Approval:
        matter = _Matter("approval", request.action, (Choice.APPROVE, Choice.DENY), approval=request)
        said = self._interrupt(matter, milestone)
        granted = said.choice is Choice.APPROVE
        return Approval(granted, f"{'Approved' if granted else 'Denied'}. {said.text}".strip(), said.by)

    def decide(self, escalation: Escalation, milestone: Milestone) -> Decision:
        asked = f"'{milestone.id}' is still rejected, and its correction rounds are spent"
        asked += ". It has had a hint" * escalation.hinted
        choices = (*_help(escalation.repairs_left), Choice.FAIL)
        return _decision(*self._put(_Matter("escalation", asked, choices, mid_round=False), milestone))

    def review(self, hold: Hold, milestone: Milestone) -> Decision:
        choices = (Choice.CONTINUE, *_help(self._post.task.spec.limits.max_repairs - self._place.repairs))
        mid_round = hold.reason is not HoldReason.MILESTONE
        matter = _Matter("hold", f"{hold.reason}: {hold.detail}", choices, hold.next_step, mid_round=mid_round)
        return _decision(*self._put(matter, milestone))

    @property
    def _place(self) -> Place:
        return place_in(in_force(self._post.journal.events))

    def _interrupt(self, matter: _Matter, milestone: Milestone) -> Decide:
        said, _ = self._put(matter, milestone)
        if said.choice is Choice.CANCEL:
            raise self._post.allowance.halt(SteppedInError(_decision(said, None)))
        return said

    def _put(self, matter: _Matter, milestone: Milestone) -> tuple[Decide, Tree | None]:
        post, item = self._post, self._item(matter, milestone)
        self._check(matter)
        with ExitStack() as stack:
            sandboxes = list(post.agents_sandboxes)
            for sandbox in sandboxes:
                stack.enter_context(sandbox.held())
            brief, files = write_brief(post, milestone, matter.asked, matter.next_step or "", sandboxes[1:])
            stack.enter_context(post.stand_aside())
            repair = stack.enter_context(closing(Repair(post, milestone, files)))
            waiting = stack.enter_context(closing(Waiting(post, item, brief, repair)))
            post.journal.log(Warned(kind="waiting", detail=f"{item.kind} {item.id}: {item.summary}"))
            command = shlex.join(["milepost", "review", str(post.run)])
            post.note(f"{item.task_id} waits for a person ({item.kind} {item.id}). In another terminal: {command}")
            self._wait(waiting, matter)
        assert waiting.decision
        return waiting.decision, waiting.repaired

    def _wait(self, waiting: Waiting, matter: _Matter) -> None:
        began, patience = time.monotonic(), self._post.wait_seconds
        while not waiting.decided.wait(POLL_SECONDS):
            lapsed = patience and time.monotonic() - began > patience and waiting.lapse()
            try:
                self._check(matter)
            except Exception:
                waiting.shut()
                if waiting.decision:  # just in time: a person who was told that it counts is not overruled
                    return
                raise
            if lapsed:
                pause = RunPausedError(f"nobody decided on its {matter.kind} within the policy's wait_minutes")
                self._post.note(f"{self._post.heading.task_id} is paused: {pause}.")
                raise self._post.allowance.halt(pause) if matter.mid_round else pause

    def _check(self, matter: _Matter) -> None:
        allowance = self._post.allowance
        if matter.mid_round:
            allowance.check()
        elif allowance.run.is_pausing():
            raise RunPausedError(allowance.run.pause and allowance.run.pause.reason)

    def _item(self, matter: _Matter, milestone: Milestone) -> Item:
        heading, current = self._post.heading, self._place.round
        approval = matter.approval or ApprovalRequest("")
        words = printable(" ".join(mask(matter.asked).split()))
        return Item(
            id=secrets.token_hex(3),
            kind=matter.kind,
            summary=words if len(words) <= MAX_SUMMARY else f"{words[:MAX_SUMMARY]} [cut]",
            trial_id=heading.trial_id,
            task_id=printable(heading.task_id),
            agent=printable(heading.agent[:MAX_SUMMARY]),
            milestone=milestone.id,
            round=current.round if current else 1,
            since=datetime.now(UTC),
            choices=(*matter.choices, Choice.CANCEL, Choice.LATER),
            risk=approval.risk,
            approvers=approval.approvers,
            granted_by=tuple(filter(None, approval.granted_by)),
        )


def _help(repairs_left: int) -> tuple[Choice, ...]:
    return (Choice.HINT, Choice.ROLLBACK, *(Choice.REPAIR, Choice.REFERENCE) * (repairs_left > 0))


def _decision(said: Decide, repaired: Tree | None) -> Decision:
    return Decision(_ACTS[said.choice], said.text or None, repaired, said.by)
