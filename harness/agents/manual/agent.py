"""Carries out what is asked through `milepost attach`, and keeps the clock for it."""

import shlex
from math import fsum

from msgspec.structs import replace

from milepost.harness.agents.manual import actions
from milepost.harness.agents.manual.desk import Call, Desk
from milepost.harness.agents.manual.wire import Pause, Reply, Show, Standing, State, Submit
from milepost.harness.agents.protocol import Assignment, FullBench, Round
from milepost.harness.errors import SteppedInError
from milepost.records import events
from milepost.records.events import Event
from milepost.records.record import Claim
from milepost.records.run_folder import read_events

TOO_LATE = "the round had already been submitted, so nothing was done. Read the new message first."
STEPPED_IN = "the supervisor stepped in before this was done. Read the new message first."


class ManualAgent:
    def __init__(self, assignment: Assignment, *, person: bool) -> None:
        self._assignment = assignment
        self._person = person
        self._desk: Desk | None = None
        self._state = State.JUDGING
        self._owed: Call | None = None  # the call that ended the last round, which is told how it was judged
        self._allowance = 0.0
        self._logged_before = 0  # how many events came before the round

    def work(self, current: Round, bench: FullBench) -> Claim | None:
        left = bench.seconds_left
        try:
            with bench.off_clock():
                log = self._events()
                desk = self._open(current, bench, log)
                taken_up = self._give_verdict(log[self._logged_before :])
                self._logged_before = len(log)
            return self._attend(desk, taken_up=taken_up)
        except SteppedInError:
            self._state = State.JUDGING
            call, self._owed = self._owed, None
            if call:
                call.answer(Reply(trial=self._standing(), refused=STEPPED_IN))
            raise
        finally:
            self._state = State.JUDGING
            if self._person:
                bench.log(events.PersonWorked(seconds=max(0, left - bench.seconds_left)))

    def finish(self) -> None:
        if not self._desk:
            return
        self._state = State.CLOSED
        unheard = self._desk.close()
        log = self._events()[self._logged_before :]
        ending = Reply(trial=self._standing())
        for event in log:
            if isinstance(event, events.TrialEnded):
                ending = replace(ending, outcome=event.outcome, reason=event.reason)
            elif isinstance(event, events.TrialPaused):
                ending = replace(ending, reason=event.reason)
        if self._owed:
            self._owed.answer(_with_verdict(ending, log))
        for call in unheard:
            call.answer(ending)

    def _open(self, current: Round, bench: FullBench, log: list[Event]) -> Desk:
        self._round, self._bench = current, bench
        self._state = State.WAITING
        if not self._desk:
            worked = fsum(event.seconds for event in log if isinstance(event, events.AgentWorked))
            self._allowance = worked + bench.seconds_left
            self._desk = Desk(self._assignment.folder, self._standing)
            run = self._assignment.folder.parents[1]
            command = shlex.join(["milepost", "attach", str(run), "--trial", self._assignment.trial_id])
            self._assignment.note(f"{self._assignment.task.id} is waiting. In another terminal: {command}")
        return self._desk

    def _give_verdict(self, log: list[Event]) -> bool:
        """Whether the new round's message was seen with it, which takes the round up."""
        call, self._owed = self._owed, None
        if not call:
            return False
        shown = isinstance(call.request, Submit) and not call.request.pause
        standing = replace(self._standing(), state=State.WORKING if shown else State.WAITING)
        reply = Reply(trial=standing, message=self._round.message if shown else None)
        return call.answer(_with_verdict(reply, log)) and shown

    def _attend(self, desk: Desk, *, taken_up: bool) -> Claim | None:
        self._state = State.WORKING if taken_up else State.WAITING
        while True:
            if self._state is State.WORKING:
                call = self._next_call(desk)
            else:
                with self._bench.off_clock():
                    call = self._next_call(desk)
            if isinstance(call.request, Pause):
                self._state = State.PAUSED if self._state is State.WORKING else self._state
                call.answer(Reply(trial=self._standing()))
                continue
            before, self._state, self._owed = self._state, State.WORKING, call
            if isinstance(call.request, Submit):
                return call.request.claim
            reply = actions.carry_out(call.request, self._round, self._bench, Reply(trial=call.found))
            self._owed = None
            if not call.answer(replace(reply, trial=self._standing())) and isinstance(call.request, Show):
                self._state = before  # no one saw it

    def _next_call(self, desk: Desk) -> Call:
        here = (self._round.milestone, self._round.number)
        while True:
            self._bench.check()
            if not (call := desk.take()):
                continue
            in_time = (call.found.milestone, call.found.round) == here and call.found.state is not State.JUDGING
            if in_time or isinstance(call.request, Show | Pause):
                return call
            call.answer(Reply(trial=self._standing(), refused=TOO_LATE))

    def _standing(self) -> Standing:
        left = self._bench.seconds_left
        return Standing(
            trial_id=self._assignment.trial_id,
            task_id=self._assignment.task.id,
            attempt=self._assignment.attempt,
            state=self._state,
            milestone=self._round.milestone,
            round=self._round.number,
            seconds_worked=max(0, self._allowance - left),
            seconds_left=left,
        )

    def _events(self) -> list[Event]:
        return [line.event for line in read_events(self._assignment.folder)]


def _with_verdict(reply: Reply, log: list[Event]) -> Reply:
    """Says no more of the checks than feedback would."""
    for event in log:
        if isinstance(event, events.Judged):
            failed = tuple(f"{check.milestone}/{check.name}" for check in event.checks if not check.passed)
            return replace(reply, passed=event.passed, failed_checks=failed)
    return reply
