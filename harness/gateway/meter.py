"""Takes one trial's model calls through: admitted, reserved, sent, settled and written down."""

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import count

from milepost.harness.errors import AgentStoppedError, ModelError, ProviderError
from milepost.harness.gateway.access import Access, Route
from milepost.harness.gateway.admission import Admission, Admitted, RefusedCallError
from milepost.harness.gateway.apis.api import Api, Json, Reply
from milepost.harness.gateway.books import Books
from milepost.harness.gateway.failures import Failure, is_malformed_call
from milepost.harness.gateway.gateway import Gateway
from milepost.harness.gateway.loops import LoopWatch
from milepost.harness.gateway.tool_watch import ToolWatch
from milepost.harness.gateway.traffic import BREAKER_CALLS, Traffic
from milepost.harness.gateway.upstream import Incoming, Outgoing, send
from milepost.harness.journal import Journal
from milepost.harness.limits.allowance import Allowance, Reservation
from milepost.harness.limits.clock import Activity
from milepost.records.events import BoundsWidened, CallRefused, ModelCalled
from milepost.records.history import events_of
from milepost.records.record import Stop

MAX_FRUITLESS_REQUESTS = 200
_GLANCE_SECONDS = 0.1  # how often a waiting call looks whether its trial has been stopped


class CallerGoneError(Exception):
    pass


@dataclass
class Call:
    api: Api
    body: Json
    route: Route | None = None  # else it is found from the body
    role: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    pass_on: Callable[[bytes], None] | None = None  # for a program, which may take a stream as it comes
    abandoned: bool = False


class Meter:
    """Its coroutines run on the gateway's loop."""

    def __init__(self, gateway: Gateway, access: Access, allowance: Allowance, journal: Journal) -> None:
        self.gateway = gateway
        self.access = access
        self.has_answered = any(call.used for call in events_of(journal.events, ModelCalled))
        self.providers_fault: str | None = None  # if the last call failed through it
        self.last_complaint: str | None = None
        self._allowance = allowance
        self._journal = journal
        self._books = Books(journal, gateway.store, gateway.rates)
        self._admission = Admission(access, gateway.rates, allowance)
        self._tools = None if access.logs_own_tools else ToolWatch(journal, access.results.failed)
        self._loops = self._new_loop_watch()
        self._calls: set[asyncio.Task[Incoming]] = set()
        self._fruitless = 0  # in a row
        self._broken_streams = 0  # in a row

    def start(self, call: Call) -> "asyncio.Task[Incoming]":
        """The call goes on without its caller, since the provider bills it all the same."""
        task = asyncio.create_task(self._serve(call))
        self._calls.add(task)
        self.gateway.calls.add(task)
        task.add_done_callback(self._forget)
        return task

    async def call(self, call: Call) -> Incoming:
        return await self.start(call)

    async def close_round(self) -> None:
        await asyncio.gather(*self._calls, return_exceptions=True)
        if self._tools:
            self._tools.close_round()
        self._loops = self._new_loop_watch()

    def refuse(self, status: int, what: str) -> ModelError:
        self._journal.log(CallRefused(reason=what))
        return self._turn_down(status, "", f"Milepost's gateway refused {what}.")

    async def _serve(self, call: Call) -> Incoming:
        try:
            admitted = self._admission.admit(call.api, call.body, call.route)
        except RefusedCallError as refusal:
            raise self.refuse(refusal.status, str(refusal)) from None
        if self._tools:
            self._tools.hear(admitted.request)
        traffic = self.gateway.traffic(admitted.route)
        for retries in count():
            reservation = await self._wait_for_room(call, admitted, traffic)
            with self._allowance.clock.busy(attempt := Activity()):
                incoming = await self._try(call, admitted, traffic, reservation)
            if not incoming.failure:
                break
            wait = self._meet(incoming, admitted.route, traffic, retries, attempt)
            if wait is None:
                return incoming
            await self._wait(call, wait)
        self._take(call, admitted, incoming.reply or Reply(None))
        return incoming

    async def _wait_for_room(self, call: Call, admitted: Admitted, traffic: Traffic) -> Reservation:
        has_waited = False
        while True:
            if call.abandoned:
                if has_waited:
                    self.providers_fault = (
                        "the agent's program gave up on a call that was waiting its turn. Raise its time-out."
                    )
                raise CallerGoneError
            wait = max(traffic.quiet_until, traffic.pace.next_at) - time.monotonic()
            # A model's first answer shows whether the bounds hold for it, so until then calls go one at a time.
            untried = self._allowance.limits_spend and traffic.in_flight and not traffic.has_answered
            if wait > 0 or untried:
                self._allowance.check()
            elif reservation := self._allowance.reserve(self._admission.quote(admitted, traffic)):
                traffic.pace.take_turn()
                return reservation
            with self._allowance.clock.waiting():
                await self.gateway.changes.wait(min(wait, _GLANCE_SECONDS) if wait > 0 else _GLANCE_SECONDS)
            has_waited = True

    async def _try(self, call: Call, admitted: Admitted, traffic: Traffic, reservation: Reservation) -> Incoming:
        route, cap = admitted.route, reservation.max_output or None
        asked = admitted.request.max_output
        body = call.api.prepare(call.body, cap if asked is None or (cap and cap < asked) else None)
        outgoing = Outgoing(
            route.endpoint,
            call.api,
            call.body,
            body | {"model": route.model},
            call.headers,
            self.access.settings.timeout,
        )
        incoming = Incoming()
        entry = self._books.open(route, call.role, *self._admission.most(admitted, traffic, cap))
        traffic.in_flight += 1
        try:
            # A reply under a cap of ours is held back until it is known to be whole.
            await send(self.gateway.session, outgoing, incoming, None if reservation.lowered_by else call.pass_on)
        finally:
            traffic.in_flight -= 1
            cut_by = reservation.lowered_by if incoming.reply and incoming.reply.cut_off else None
            used = not (cut_by or call.abandoned) and incoming.reply is not None and not incoming.failure
            self._allowance.settle(reservation, self._books.close(entry, incoming, used=used, keep=bool(call.pass_on)))
            self.gateway.changes.announce()
        if incoming.reply and self._admission.learn(admitted, cap, incoming.reply, traffic):
            self._note_overrun(route, traffic)
        if not incoming.failure:
            traffic.has_answered, traffic.given_up = True, 0
        if cut_by:
            raise self._allowance.reach(*cut_by)
        return incoming

    def _meet(
        self, incoming: Incoming, route: Route, traffic: Traffic, retries: int, attempt: Activity
    ) -> float | None:
        """Raises, or gives the seconds before another try. A stream that the agent has part of is its own to retry."""
        failure = incoming.failure or Failure("")
        problem = f"{route.name}: {failure.describe(route.endpoint)}"
        if failure.stops_the_run(has_answered=traffic.has_answered):
            self._allowance.clock.excuse(attempt)
            raise self._allowance.pause_run(problem)
        if failure.is_the_requests_fault:
            complaint = self._turn_down(failure.status or 400, failure.body, problem)
            self.providers_fault = None
            if failure.status in (403, 404):  # about this request, unless the key or the model has just gone
                self.providers_fault = problem
                if traffic.given_up + 1 >= BREAKER_CALLS:
                    raise self._give_up(problem, traffic)
                traffic.given_up += 1
            self.has_answered |= is_malformed_call(failure.body)
            if incoming.passed_on:
                return None
            raise complaint
        self._allowance.clock.excuse(attempt)
        self.providers_fault = problem
        self._broken_streams += bool(incoming.passed_on)
        retries = self._broken_streams - 1 if incoming.passed_on else retries
        wait = failure.wait(retries)
        if wait is None or retries >= self.access.settings.retries:
            raise self._give_up(f"{problem} It was tried {retries + 1} times." if retries else problem, traffic)
        if failure.status in (429, 503, 529):
            traffic.quiet_until = max(traffic.quiet_until, time.monotonic() + wait)
        if incoming.passed_on:
            return None
        self._journal.transcribe("system", f"Retrying in {wait:.1f} s: {problem}")
        return wait

    def _give_up(self, problem: str, traffic: Traffic) -> Exception:
        traffic.given_up += 1
        if traffic.given_up >= BREAKER_CALLS:
            return self._allowance.pause_run(f"{BREAKER_CALLS} calls in a row failed. {problem}")
        return self._allowance.halt(ProviderError(problem))

    async def _wait(self, call: Call, seconds: float) -> None:
        until = time.monotonic() + seconds
        with self._allowance.clock.waiting():
            while (left := until - time.monotonic()) > 0 and not call.abandoned:
                self._allowance.check()
                await asyncio.sleep(min(left, _GLANCE_SECONDS))

    def _take(self, call: Call, admitted: Admitted, reply: Reply) -> None:
        self.has_answered = True
        self.providers_fault = None
        self._fruitless = self._broken_streams = 0
        if self._tools:
            self._tools.see(admitted.request, reply, call.role)
        if self._loops.is_looping(call.role, admitted.request, reply):
            times = self.access.settings.max_repeats
            raise self._allowance.halt(
                AgentStoppedError(Stop.LOOP, f"the agent repeated itself {times} times, with the same results")
            )

    def _turn_down(self, status: int, body: str, detail: str) -> ModelError:
        self.last_complaint = detail
        self._fruitless += 1
        if self._fruitless >= MAX_FRUITLESS_REQUESTS:
            why = f"{self._fruitless} of the agent's requests in a row were turned down. The last: {detail}"
            self._allowance.halt(AgentStoppedError(Stop.LOOP, why))
        return ModelError(status, body, detail)

    def _note_overrun(self, route: Route, traffic: Traffic) -> None:
        self._journal.log(
            BoundsWidened(model=route.name, extra_prompt=traffic.extra_prompt, extra_output=traffic.extra_output)
        )
        if self._allowance.limits_spend:
            self.gateway.note(
                f"Warning: {route.name} counted more tokens than its request or its cap allowed for. "
                "Later calls reserve that much more, but with this server a limit could be passed."
            )

    def _new_loop_watch(self) -> LoopWatch:
        return LoopWatch(self.access.settings.max_repeats, self.access.results.noise)

    def _forget(self, task: "asyncio.Task[Incoming]") -> None:
        self._calls.discard(task)
        self.gateway.calls.discard(task)
        if not task.cancelled():
            task.exception()  # a caller that has gone will never ask
