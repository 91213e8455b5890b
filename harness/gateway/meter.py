"""Takes one trial's model calls through: admitted, reserved, sent, settled and written down."""

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from milepost.harness.gateway.access import Access, Route
from milepost.harness.gateway.admission import Admission, Admitted, RefusedCallError
from milepost.harness.gateway.apis import CHAT
from milepost.harness.gateway.apis.api import Api, Json, Reply
from milepost.harness.gateway.apis.chat import with_newer_cap
from milepost.harness.gateway.books import Books
from milepost.harness.gateway.gateway import Gateway
from milepost.harness.gateway.guard import Guard, aside
from milepost.harness.gateway.loops import LoopWatch
from milepost.harness.gateway.recovery import Recovery
from milepost.harness.gateway.tool_watch import ToolWatch
from milepost.harness.gateway.traffic import Traffic
from milepost.harness.gateway.upstream import Incoming, Outgoing, send
from milepost.harness.journal import Journal
from milepost.harness.limits.allowance import Allowance, Reservation
from milepost.harness.limits.clock import Activity
from milepost.records.events import BoundsWidened, Refused

_DELIVERY_SECONDS = 0.002  # for the relay to pass a reply on, before booking it competes for the interpreter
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
    # For a program, which may take a stream's bytes as they come, and then the whole reply before it is booked.
    pass_on: Callable[[bytes | Incoming], None] | None = None
    abandoned: bool = False


class Meter:
    """Its coroutines run on the gateway's loop."""

    def __init__(
        self, gateway: Gateway, access: Access, allowance: Allowance, journal: Journal, guard: Guard | None
    ) -> None:
        """With no `guard`, the calls are the harness's own."""
        self.gateway = gateway
        self.access = access
        self.recovery = Recovery(access.settings.retries, allowance, journal, for_agent=guard is not None)
        self._guard = guard
        self._allowance = allowance
        self._journal = journal
        self._books = Books(journal, gateway.store, gateway.rates, oversight=guard is None)
        self._admission = Admission(access, gateway.rates, allowance)
        self._tools = None if access.logs_own_tools else ToolWatch(journal, access.results.failed)
        self._loops = self._new_loop_watch()
        self._calls: set[asyncio.Task[Incoming]] = set()
        self._unbooked: set[asyncio.Task[Incoming]] = set()  # whose replies a program already has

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

    async def _serve(self, call: Call) -> Incoming:
        if self._unbooked:
            await asyncio.wait(self._unbooked)
        if self._guard and self._guard.has_review_due:
            await self._hold(call, partial(self._guard.before, "a call to its model"))
        conservative = self._guard.restricted_to if self._guard else None
        try:
            admitted = self._admission.admit(call.api, call.body, call.route, conservative)
        except RefusedCallError as refusal:
            raise self.recovery.refuse(refusal.status, str(refusal)) from None
        if admitted.request.choices > 1 and self._screens(call):
            raise self.recovery.refuse(403, "a request for several replies, of which the policy could grade only one")
        if self._tools:
            self._tools.hear(admitted.request)
        traffic = self.gateway.traffic(admitted.route)
        retries = 0
        while True:
            reservation = await self._wait_for_room(call, admitted, traffic)
            had_newer_cap = traffic.wants_newer_cap
            with self._allowance.clock.busy(attempt := Activity()):
                incoming = await self._try(call, admitted, traffic, reservation)
            if not incoming.failure:
                break
            if incoming.failure.wants_newer_cap and not had_newer_cap:
                traffic.wants_newer_cap = True
                continue
            wait = self.recovery.meet(incoming, admitted.route, traffic, retries, attempt)
            if wait is None:
                return incoming
            await self._wait(call, wait)
            retries += 1
        await self._take(call, admitted, incoming.reply or Reply(None))
        return incoming

    async def _wait_for_room(self, call: Call, admitted: Admitted, traffic: Traffic) -> Reservation:
        has_waited = False
        while True:
            if call.abandoned:
                if has_waited:
                    self.recovery.providers_fault = (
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
        body = call.api.prepare(
            call.body | {"model": route.model}, cap if asked is None or (cap and cap < asked) else None
        )
        if call.api is CHAT and traffic.wants_newer_cap:
            body = with_newer_cap(body)
        outgoing = Outgoing(route.endpoint, call.api, call.body, body, call.headers, self.access.settings.timeout)
        incoming = Incoming()
        entry = self._books.open(route, call.role, *self._admission.most(admitted, traffic, cap))
        traffic.in_flight += 1
        was_there = False
        try:
            held_back = reservation.lowered_by or self._screens(call)  # until it is known to be whole, or allowed
            await send(self.gateway.session, outgoing, incoming, None if held_back else call.pass_on)
            was_there = not call.abandoned
            if call.pass_on and not held_back and not incoming.failure:
                call.pass_on(incoming)
                self._unbooked.update(filter(None, [asyncio.current_task()]))
                await asyncio.sleep(_DELIVERY_SECONDS)
        finally:
            traffic.in_flight -= 1
            if incoming.reply and call.api.is_cut_off(incoming.reply, cap):
                incoming.reply = replace(incoming.reply, cut_off=True)
            cut_by = reservation.lowered_by if incoming.reply and incoming.reply.cut_off else None
            used = was_there and not cut_by and not incoming.failure
            self._allowance.settle(reservation, self._books.close(entry, incoming, used=used, keep=bool(call.pass_on)))
            self.gateway.changes.announce()
        if incoming.reply and self._admission.learn(admitted, cap, incoming.reply, traffic):
            self._note_overrun(route, traffic)
        if not incoming.failure:
            traffic.has_answered, traffic.given_up = True, 0
        if cut_by:
            raise self._allowance.reach(*cut_by)
        return incoming

    async def _wait(self, call: Call, seconds: float) -> None:
        until = time.monotonic() + seconds
        with self._allowance.clock.waiting():
            while (left := until - time.monotonic()) > 0 and not call.abandoned:
                self._allowance.check()
                await asyncio.sleep(min(left, _GLANCE_SECONDS))

    async def _take(self, call: Call, admitted: Admitted, reply: Reply) -> None:
        self.recovery.answered()
        if self._tools:
            self._tools.see(admitted.request, reply, call.role)
        if not (guard := self._guard):
            return
        if reply.refusal:
            self._journal.log(Refused(by="model", category=reply.refusal[:60]))
        if self._loops.is_looping(call.role, admitted.request, reply):
            self._loops = self._new_loop_watch()
            guard.on_loop(f"the agent repeated itself {self.access.settings.max_repeats} times, with the same results")
        if reply.calls and self._screens(call) and not call.abandoned:
            await self._hold(call, lambda: guard.screen([(one.name, one.arguments) for one in reply.calls]))

    async def _hold(self, call: Call, until: Callable[[], None]) -> None:
        await aside(until)
        if call.abandoned:
            self.recovery.providers_fault = (
                "the agent's program gave up on a call that the policy held. Raise its time-out."
            )

    def _screens(self, call: Call) -> bool:
        """Any other agent acts through its bench, where each action is graded."""
        return bool(call.pass_on and self._guard and self._guard.grades_actions)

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
        self._unbooked.discard(task)
        self.gateway.calls.discard(task)
        if not task.cancelled():
            task.exception()  # a caller that has gone will never ask
