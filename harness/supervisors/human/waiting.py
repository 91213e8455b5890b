"""One item while it waits: who has it, for how long, and what they decide."""

import secrets
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from milepost.harness.agents.manual import wire as manual
from milepost.harness.console import inert
from milepost.harness.hatch import Hatch, tell
from milepost.harness.limits.allowance import HALTS
from milepost.harness.supervisors.human import wire
from milepost.harness.supervisors.human.repair import RejectedError, Repair
from milepost.harness.supervisors.human.wire import Brief, Choice, Decide, Item, Reply
from milepost.harness.supervisors.post import Post
from milepost.records.events import PersonWorked
from milepost.records.run_folder import WAITING_PREFIX
from milepost.records.workspaces.tree import Tree

PARTING_SECONDS = 0.5


class _RefusedError(Exception):
    pass


class _GoneError(Exception):
    """The caller gets no reply, as if the socket had already closed."""


@dataclass(frozen=True)
class _Turn:
    by: str
    connection: socket.socket
    began: float = field(default_factory=time.monotonic)
    ticket: str = field(default_factory=secrets.token_hex)


class Waiting:
    """Reviewers' requests are served on their own threads, so that the trial's is free to notice a stop."""

    def __init__(self, post: Post, item: Item, brief: Brief, repair: Repair) -> None:
        self.decision: Decide | None = None
        self.repaired: Tree | None = None
        self.decided = threading.Event()  # and the reviewer told so
        self._post = post
        self._item = item
        self._brief = brief
        self._repair = repair
        self._lock = threading.RLock()
        self._turn: _Turn | None = None
        self._shown: dict[str, float] = {}
        self._closed = False
        self._hatch = Hatch(post.run, post.run / f"{WAITING_PREFIX}{item.id}", wire.Request, self._serve)

    def lapse(self) -> bool:
        """Takes no more decisions, unless someone is at work on it. Gives whether it did so."""
        with self._lock:
            self._closed |= not (self._turn or self.decision)
            return self._closed

    def shut(self) -> None:
        """Takes no more decisions, and charges whoever was at work on it."""
        with self._lock:
            self._closed = True
            self._end_turn()

    def close(self) -> None:
        self.shut()
        if self.decision:
            self.decided.wait(PARTING_SECONDS)
        self._hatch.close()

    def _serve(self, request: wire.Request, connection: socket.socket) -> None:
        with connection:
            try:
                self._require_waiting()
                reply = self._answer(request, connection)
            except _GoneError:
                return
            except (_RefusedError, RejectedError) as error:
                reply = self._reply(refused=inert(str(error)))
            except HALTS as error:
                reply = self._reply(refused=inert(f"that could not be done: {error}."))
            tell(connection, reply)
            if request is self.decision:
                self.decided.set()
            if reply.ticket:
                self._await_hang_up(connection)

    def _answer(self, request: wire.Request, connection: socket.socket) -> Reply:
        match request:
            case wire.Show():
                with self._lock:
                    self._shown.setdefault(request.by.casefold(), time.monotonic())
                return self._reply(brief=self._brief)
            case wire.Take():
                with self._lock:
                    self._admit(request.by, None)
                    self._shown.pop(request.by.casefold(), None)
                    self._turn = _Turn(request.by, connection)
                    return self._reply(brief=self._brief, ticket=self._turn.ticket)
            case wire.Work():
                return self._work(request)
            case Decide():
                return self._decide(request)
        return self._reply()

    def _work(self, work: wire.Work) -> Reply:
        self._admit("", work.ticket)
        self._require(Choice.REPAIR)
        item = self._item
        standing = manual.Standing(
            trial_id=item.trial_id,
            task_id=item.task_id,
            attempt=self._post.heading.attempt,
            state=manual.State.WORKING,
            milestone=item.milestone,
            round=item.round,
            seconds_worked=self._post.allowance.clock.seconds,
            seconds_left=self._post.allowance.seconds_left,
        )
        worked = self._repair.carry_out(work.request, manual.Reply(trial=standing))
        self._admit("", work.ticket)  # a stop ends a command as its time limit would
        return self._reply(worked=worked)

    def _decide(self, decision: Decide) -> Reply:
        self._admit(decision.by, decision.ticket)
        self._require(decision.choice)
        if decision.choice is Choice.ANSWER and (not decision.text.strip() or decision.needed is None):
            raise _RefusedError("an answer needs its words, and --needed or --needless.")
        if decision.choice is Choice.REPAIR and not decision.ticket:
            raise _RefusedError("a repair of your own needs a terminal. Choose reference to take the task's solution.")
        repaired = self._repair.verified() if decision.choice is Choice.REPAIR else None
        with self._lock:
            self._admit(decision.by, decision.ticket)
            seconds = self._end_turn() if decision.ticket else self._charge_scripted(decision)
            if decision.choice is not Choice.LATER:
                self.decision, self.repaired = decision, repaired
            return self._reply(minutes=seconds / 60)

    def _admit(self, by: str, ticket: str | None) -> None:
        with self._lock:
            self._require_waiting()
            if by.casefold() in (name.casefold() for name in self._item.granted_by):
                raise _RefusedError(f"{by} has already approved this. It needs a different person.")
            if self._turn and self._turn.ticket != ticket:
                raise _RefusedError(f"{self._turn.by} has taken it up.")
            if ticket and not self._turn:
                raise _RefusedError("it was put back. Take it up again.")

    def _require_waiting(self) -> None:
        if self._closed or self.decision:
            raise _GoneError

    def _require(self, choice: Choice) -> None:
        if choice not in self._item.choices:
            raise _RefusedError(f"this {self._item.kind} takes {', '.join(self._item.choices)}; not {choice}.")

    def _charge_scripted(self, decision: Decide) -> float:
        shown = self._shown.pop(decision.by.casefold(), None)
        if decision.minutes:
            return self._charge(decision.by, decision.minutes * 60)
        if shown is None:
            raise _RefusedError(f"{decision.by}'s time on it is not known. Pass --minutes, or `show` it first.")
        return self._charge(decision.by, time.monotonic() - shown)

    def _await_hang_up(self, connection: socket.socket) -> None:
        connection.settimeout(None)
        with suppress(OSError):
            connection.recv(1)
        with self._lock:
            if self._turn and self._turn.connection is connection:
                self._end_turn()

    def _end_turn(self) -> float:
        turn, self._turn = self._turn, None
        if not turn:
            return 0
        with suppress(OSError):
            turn.connection.shutdown(socket.SHUT_RDWR)
        return self._charge(turn.by, time.monotonic() - turn.began)

    def _charge(self, by: str, seconds: float) -> float:
        self._post.journal.log(PersonWorked(seconds=seconds, by=by))
        return seconds

    def _reply(self, **fields: object) -> Reply:
        turn = self._turn
        return replace(Reply(item=replace(self._item, taken_by=turn.by if turn else None)), **fields)
