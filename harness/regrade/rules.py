"""Follows a recorded trial under new verdicts, for as long as what happened is what would have happened.

docs/replay.md states these rules for users.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from milepost.harness.checks import CHECK_KINDS
from milepost.harness.checks.judge import BrokenCheckError, Judge, Submission, Verdict
from milepost.harness.checks.opinions import with_recorded_opinions
from milepost.harness.errors import HarnessError
from milepost.harness.recording import RecordedRound, Recording
from milepost.harness.supervisors.protocol import Escalation, Supervisor
from milepost.harness.tasks.reference import Reference
from milepost.harness.tasks.task import Milestone, Task
from milepost.records import events as e
from milepost.records.events import Act, InterventionKind
from milepost.records.history import events_of
from milepost.records.policy import Policy
from milepost.records.record import MilestoneStatus, Outcome, Record, Stop
from milepost.records.workspaces.tree import Tree, changed_paths, overlay

UNKNOWN = "regraded, and the outcome can't be known"
OUT_OF_SCOPE = "paths out of scope"
_USED_UP = (Stop.STEPS, Stop.SECONDS, Stop.TOKENS, Stop.COST, Stop.CONTEXT)
_PASSED = e.MilestoneEnded(status=MilestoneStatus.PASSED)
_FAILED = e.MilestoneEnded(status=MilestoneStatus.FAILED)


@dataclass
class Ruling:
    """How the new log differs from the old. Rounds go by their names."""

    verdicts: dict[str, e.Judged] = field(default_factory=dict)
    sequels: dict[str, list[e.Event]] = field(default_factory=dict)  # in place of what followed a round's verdict
    counted: list[str] = field(default_factory=list)  # of the rest, only the spend is kept
    ended: e.TrialEnded | None = None  # None if the recorded ending stands
    last_workspace: Tree | None = None  # that of a milestone that now ends with the last round counted
    error_output: str | None = None


@dataclass
class Retrial:
    task: Task
    record: Record
    recording: Recording
    judge: Judge
    reference: Reference
    supervisor: Supervisor | None  # None for a person, whose decisions follow no rule
    policy: Policy
    write_up: Callable[[Verdict, str], e.Judged]

    def rule(self) -> Ruling:
        self._ruling = Ruling()
        self._latest = self.task.workspace
        self._accepted: Mapping[str, Tree] = {}
        self._repairs = 0
        self._needless = False  # whether any round has been struck out
        try:
            for milestone in self.task.milestones:
                if not self._rounds(milestone) or not self._follow(milestone):
                    break
        except HarnessError as error:
            self._ruling.sequels.setdefault(self._ruling.counted[-1], [])
            self._ruling.ended = e.TrialEnded(outcome=Outcome.ERROR, reason=str(error))
            self._ruling.error_output = error.output if isinstance(error, BrokenCheckError) else None
        if not self._ruling.ended and self.record.outcome in (Outcome.FAILED, Outcome.CANCELLED):
            self._ruling.ended = self._doubt_about(next(iter(events_of(self.recording.log, e.AgentStopped)), None))
        return self._ruling

    def _follow(self, milestone: Milestone) -> bool:
        """Gives whether the recording can be followed into the next milestone."""
        rounds = self._rounds(milestone)
        self._start = overlay(self._latest, milestone.reveal)
        if self._was_steered(rounds):
            return self._let_stand(milestone, rounds)
        for at, current in enumerate(rounds):
            self._ruling.counted.append(current.name)
            if not (verdict := self._verdict(milestone, current)):
                return False  # an error came before the submission
            if verdict.passed:
                return self._pass(milestone, current, rounds[at + 1 :])
            escalated = current is rounds[-1] or current.led_to(InterventionKind.HINT)
            if escalated and (misled := self._first_misled(rounds[: at + 1])):
                del self._ruling.counted[self._ruling.counted.index(misled.name) + 1 :]
                return self._unknown(misled, f"{misled.place} now fails for a reason that the agent was never told")
        return self._reject(milestone, rounds)

    def _was_steered(self, rounds: Sequence[RecordedRound]) -> bool:
        """Whether more than verdicts decided the milestone's course, or would have on a pass."""
        reviews = (review for each in rounds for review in events_of(each.lines, e.Reviewed))
        cancels = self.policy.checkpoints.milestones and self.task.spec.reviews.milestone != Act.CONTINUE
        return not self.supervisor or cancels or any(review.act is not Act.CONTINUE for review in reviews)

    def _let_stand(self, milestone: Milestone, rounds: Sequence[RecordedRound]) -> bool:
        """What happened stands for as long as every verdict does."""
        for current in rounds:
            self._ruling.counted.append(current.name)
            before, now = current.find(e.Judged), self._verdict(milestone, current)
            if now and not (before and before.passed == now.passed):
                how = "now passes" if now.passed else "is now rejected"
                return self._unknown(
                    current, f"{current.place} {how}, and what a reviewer would have done is not known"
                )
            if now and not now.passed and _faults(now) and _faults(now).isdisjoint(_faults(before)):
                return self._unknown(current, f"{current.place} now fails for a reason that the agent was never told")
        ended, workspace = current.find(e.MilestoneEnded), self.recording.workspace(milestone.id) or {}
        if ended in (None, _FAILED):
            return False
        if ended != _PASSED:
            if not any(each.own_work for each in events_of(current.lines, e.Intervened)):
                return self._repair(milestone, current)
            if not self.judge.judge(Submission(milestone, self._start, workspace, self._accepted)).passed:
                return self._unknown(current, f"a person's repair of '{milestone.id}' now fails")
        return self._carry_on(milestone, workspace)

    def _pass(self, milestone: Milestone, current: RecordedRound, later: Sequence[RecordedRound]) -> bool:
        workspace = self.recording.workspace(current.name) or {}
        if current.find(e.MilestoneEnded) == _PASSED:
            return self._carry_on(milestone, workspace)
        self._ruling.sequels[current.name] = [_PASSED]
        self._ruling.last_workspace = workspace
        if not (upcoming := self._after(milestone)):
            return self._end(Outcome.ACCEPTED)
        passes = f"{current.place} now passes"
        if not self._rounds(upcoming):
            if stopped := self._stop_in(current):
                return self._stopped(current, stopped, _PASSED)
            return self._unknown(current, f"{passes}, and the agent never got to '{upcoming.id}'")
        carried = self.recording.workspace(milestone.id) or {}
        if changed_paths(workspace, carried):
            for kind in (InterventionKind.REPAIR, InterventionKind.HINT):
                if any(each.led_to(kind) for each in (current, *later)):
                    return self._unknown(current, f"{passes}, but later work was built on a {kind} that it didn't need")
            if not (verdict := self._verdict(milestone, later[-1])) or not verdict.passed:
                return self._unknown(current, f"{passes}, but later work was built on a correction that now fails")
        self._needless |= bool(later)
        self._ruling.last_workspace = None
        return self._carry_on(milestone, carried)

    def _reject(self, milestone: Milestone, rounds: Sequence[RecordedRound]) -> bool:
        """The milestone's last recorded submission is rejected. What the supervisor does then is a matter of rule."""
        current, limits = rounds[-1], self.task.spec.limits
        if stopped := self._stop_in(current):
            if current.find(e.MilestoneEnded) == _FAILED:
                return False
            return self._stopped(current, stopped, _FAILED)
        rejected = f"{current.place} is rejected"
        if current.number <= limits.correction_rounds:
            return self._unknown(current, f"{rejected}, and the agent never had its next correction round")
        hinted = any(each.led_to(InterventionKind.HINT) for each in rounds[:-1])
        assert self.supervisor
        decision = self.supervisor.decide(Escalation(hinted, limits.max_repairs - self._repairs), milestone).act
        if decision is Act.HINT:
            return self._unknown(current, f"{rejected}, and the agent never had the round that follows a hint")
        if decision is Act.REPAIR:
            return self._repair(milestone, current)
        if current.find(e.MilestoneEnded) == _FAILED:
            return False
        self._ruling.sequels[current.name] = [_FAILED]
        if decision is Act.CANCEL:
            reason = f"'{milestone.id}' needed a repair, past the limit of {limits.max_repairs}"
            return self._end(Outcome.CANCELLED, reason)
        return self._end(Outcome.FAILED, f"'{milestone.id}' was rejected in every round")

    def _repair(self, milestone: Milestone, current: RecordedRound) -> bool:
        self.judge.vouch_for(milestone, list(milestone.checks))
        references = self.reference.checkpoints(milestone)
        upcoming = self._after(milestone)
        self._repairs += 1
        if current.find(e.MilestoneEnded) == e.MilestoneEnded(status=MilestoneStatus.REPAIRED):
            repaired = self.recording.workspace(milestone.id) or {}
            self._accepted = references
            outdated = upcoming and changed_paths(repaired, references[milestone.id])
            if not outdated or self.judge.judge(Submission(milestone, repaired, repaired, references)).passed:
                return self._carry_on(milestone, repaired)
            return self._unknown(current, f"later work was built on a repair of '{milestone.id}' that now fails")
        if upcoming:
            return self._unknown(current, f"'{milestone.id}' now needs a repair, which later work was not built on")
        self._ruling.last_workspace = references[milestone.id]
        self._ruling.sequels[current.name] = [
            e.RolledBack(to=next(reversed(list(self._accepted)), None)),
            e.Intervened(kind=InterventionKind.REPAIR, avoidable=True),
            e.MilestoneEnded(status=MilestoneStatus.REPAIRED),
        ]
        return self._end(Outcome.ACCEPTED)

    def _carry_on(self, milestone: Milestone, workspace: Tree) -> bool:
        self._latest = workspace
        self._accepted = {**self._accepted, milestone.id: workspace}
        return True

    def _verdict(self, milestone: Milestone, current: RecordedRound) -> e.Judged | None:
        workspace = self.recording.workspace(current.name)
        if workspace is None or not current.find(e.Submitted):
            verdict = current.find(e.Judged)  # a workspace that could not be read is rejected by any checks
        else:
            judged = self.judge.judge(Submission(milestone, self._start, workspace, self._accepted))
            tests = (current.find(e.Judged) or e.Judged(passed=False, checks=())).tests_changed
            verdict = replace(self.write_up(judged, current.name), tests_changed=tests)
            verdict = with_recorded_opinions(verdict, current.find(e.Judged), milestone)
            if verdict.passed and self.policy.models.judge and (unheard := _unheard(milestone, verdict)):
                raise HarnessError(f"{UNKNOWN}: no model ever judged {current.place} by the rubric '{unheard[0]}'")
        if verdict:
            self._ruling.verdicts[current.name] = verdict
        return verdict

    def _first_misled(self, rounds: Sequence[RecordedRound]) -> RecordedRound | None:
        """A last rejection is the agent's own if it has a fault that feedback named whenever it was there before."""
        *earlier, last = rounds
        faults = _faults(self._ruling.verdicts[last.name])
        untold = [_faults(self._ruling.verdicts[each.name]) - _faults(each.find(e.Judged)) for each in earlier]
        if not faults or faults.difference(*untold):
            return None
        return next(each for each, missed in zip(earlier, untold, strict=True) if missed & faults)

    def _stop_in(self, current: RecordedRound) -> e.AgentStopped | None:
        """An agent that passed its last milestone with its last step was never told that it had run out."""
        if stopped := current.find(e.AgentStopped):
            return stopped
        limit = self.record.step_limit
        if current is self.recording.rounds[-1] and limit and len(events_of(self.recording.log, e.StepTaken)) >= limit:
            return e.AgentStopped(stop=Stop.STEPS, detail=f"the agent reached its limit of {limit} steps")
        return None

    def _stopped(self, current: RecordedRound, stopped: e.AgentStopped, closing: e.MilestoneEnded) -> bool:
        self._ruling.sequels[current.name] = [stopped, closing]
        outcome = Outcome.CANCELLED if stopped.stop is Stop.COST else Outcome.FAILED
        self._ruling.ended = self._doubt_about(stopped) or e.TrialEnded(outcome=outcome, reason=stopped.detail)
        return False

    def _doubt_about(self, stopped: e.AgentStopped | None) -> e.TrialEnded | None:
        if not (self._needless and stopped and stopped.stop in _USED_UP):
            return None
        reason = f"{UNKNOWN}: {stopped.detail}, but partly in rounds that it didn't need"
        return e.TrialEnded(outcome=Outcome.ERROR, reason=reason)

    def _unknown(self, current: RecordedRound, why: str) -> bool:
        self._ruling.sequels.setdefault(current.name, [])
        return self._end(Outcome.ERROR, f"{UNKNOWN}: {why}")

    def _end(self, outcome: Outcome, reason: str | None = None) -> bool:
        self._ruling.ended = e.TrialEnded(outcome=outcome, reason=reason)
        return False

    def _rounds(self, milestone: Milestone) -> list[RecordedRound]:
        return [each for each in self.recording.rounds if each.milestone == milestone.id]

    def _after(self, milestone: Milestone) -> Milestone | None:
        return next(iter(self.task.milestones[len(self.task.before(milestone)) + 1 :]), None)


def _unheard(milestone: Milestone, verdict: e.Judged) -> list[str]:
    heard = {f"{check.milestone}/{check.name}" for check in verdict.checks}
    return [
        check.id for check in milestone.checks if CHECK_KINDS[check.spec.kind].model_judged and check.id not in heard
    ]


def _faults(judged: e.Judged | None) -> set[str]:
    if not judged:
        return set()
    failed = {f"{check.milestone}/{check.name}" for check in judged.checks if not check.passed}
    return failed | ({OUT_OF_SCOPE} if judged.out_of_scope else set())
