"""Writes each request into a trial's events: before it leaves, and again with what it cost."""

import time
from dataclasses import dataclass, replace

from milepost.harness.gateway.access import Route
from milepost.harness.gateway.failures import Failure, is_malformed_call
from milepost.harness.gateway.upstream import Incoming
from milepost.harness.journal import Journal
from milepost.harness.limits.ledger import Spend, charge
from milepost.harness.pricing import Price
from milepost.records import events as e
from milepost.records.history import INTERRUPTED
from milepost.records.rates import Rates
from milepost.records.workspaces.store import Store


@dataclass(frozen=True)
class Entry:
    route: Route
    requested: e.ModelRequested
    started: float


class Books:
    def __init__(self, journal: Journal, store: Store, rates: Rates, *, oversight: bool) -> None:
        self._journal = journal
        self._store = store
        self._rates = rates
        self._oversight = oversight

    def open(self, route: Route, role: str | None, most_usd: float | None, most_tokens: int | None) -> Entry:
        requested = e.ModelRequested(
            request=self._last_number() + 1,
            model=route.name,
            role=role,
            oversight=self._oversight,
            most_usd=most_usd,
            most_tokens=most_tokens,
        )
        self._journal.log(requested)
        return Entry(route, requested, time.monotonic())

    def close(self, entry: Entry, incoming: Incoming, *, used: bool, keep: bool) -> Spend:
        """Gives what counts against the limits. With `keep`, the reply is stored for a replay."""
        requested, reply, failure = entry.requested, incoming.reply, incoming.failure
        usage = reply.usage if reply else None
        if failure and not usage and not failure.may_be_billed:
            self._journal.log(e.ModelDeclined(request=requested.request, detail=failure.describe(entry.route.endpoint)))
            return Spend()
        whole = reply is not None and not failure
        price = entry.route.served.price(usage, self._rates) if usage else _unknown(failure, whole=whole)
        with self._journal.disk.writing():
            kept = self._store.add_bytes(b"".join(incoming.chunks)) if keep and used else None
        called = e.ModelCalled(
            request=requested.request,
            model=requested.model,
            role=requested.role,
            oversight=self._oversight,
            tokens=usage.tokens if usage else None,
            usd=price.usd,
            priced_as=price.priced_as,
            unknown_because=price.unknown_because,
            seconds=time.monotonic() - entry.started,
            tool_calls=tuple(call.name[:100] for call in reply.calls) if reply else (),
            used=used,
            reply=kept,
        )
        self._journal.log(called)
        for tool, calls in reply.hosted_calls.items() if reply else ():
            if calls:
                self._journal.log(e.HostedToolUsed(tool=tool, calls=calls))
        # A step is a turn of the model's, so a try that the provider spoilt is not one.
        is_step = (whole and (used or not (reply and reply.cut_off))) or bool(
            failure and is_malformed_call(failure.body)
        )
        is_step &= not self._oversight
        if is_step:
            self._journal.log(e.StepTaken())
        return replace(charge(requested, called), steps=int(is_step))

    def _last_number(self) -> int:
        """The agent's calls and the harness's share one series."""
        earlier = (line.event for line in reversed(self._journal.events))
        return next((event.request for event in earlier if isinstance(event, e.ModelRequested)), 0)


def _unknown(failure: Failure | None, *, whole: bool) -> Price:
    if whole:
        why = "the provider reported no usage for a request"
    elif not failure:
        why = INTERRUPTED
    elif is_malformed_call(failure.body):
        why = "the provider turned down a malformed tool call, and gave no usage"
    elif failure.is_the_requests_fault:
        why = "the provider stopped a reply midway, and gave no usage"
    else:
        why = "a reply was lost on the way, and may have been billed"
    return Price(None, unknown_because=why)
