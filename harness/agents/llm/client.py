"""Gets one reply from a model: within the agent's time, through passing failures, and on the books."""

import asyncio
import json
import time
from dataclasses import dataclass

import msgspec

from milepost.harness.agents.llm import failures
from milepost.harness.agents.llm.endpoint import Endpoint
from milepost.harness.agents.llm.settings import Settings
from milepost.harness.agents.llm.turns import Ending, Json, Reply
from milepost.harness.agents.llm.wire import Request, StatusError, TransportError, Wire
from milepost.harness.agents.protocol import Workbench
from milepost.harness.errors import AgentStoppedError, HarnessError
from milepost.harness.pricing import Price, ServedModel, Usage
from milepost.records.events import ModelCalled
from milepost.records.rates import Rates
from milepost.records.record import Stop

GRACE_IN_SLOWEST_REPLIES = 3


class TooLongError(Exception):
    """The provider says that the request does not fit the model's context window."""


@dataclass
class Client:
    """Lives for one trial."""

    wire: Wire
    endpoint: Endpoint
    model: ServedModel
    rates: Rates
    settings: Settings
    slowest_reply: float = 0  # in seconds; 0 until there has been one

    def complete(self, request: Request, bench: Workbench) -> tuple[Reply, Usage | None]:
        retries = 0
        while True:
            started = time.monotonic()
            try:
                return self._try(request, bench)
            except (StatusError, TransportError) as failure:
                if failures.is_malformed_call(failure):  # the model's doing, so it stays on the clock
                    self._log(bench, started, "the provider turned down a malformed tool call, and gave no usage")
                    return Reply("", "", (), Ending.COMPLETE, None), None
                bench.give_back(time.monotonic() - started)
                self._wait_out(failure, retries, bench)
                retries += 1

    def _wait_out(self, failure: failures.Failure, retries: int, bench: Workbench) -> None:
        problem = failures.describe(failure, self.endpoint)
        if failures.is_overflow(failure):
            if not self.slowest_reply:  # there is no history to drop yet, so the window that we assumed is wrong
                raise HarnessError(f"{self.model.name}: {problem} Set window= and max_output= to what it takes.")
            raise TooLongError(problem) from None
        wait = failures.wait_before_retry(failure, retries)
        if wait is None or retries == self.settings.retries:
            tries = f", after {retries + 1} tries" if retries else ""
            raise HarnessError(f"{self.model.name}{tries}: {problem}") from None
        bench.transcribe("system", f"Retrying in {wait:.1f} s: {problem}")
        with bench.off_clock():
            time.sleep(wait)

    def _try(self, request: Request, bench: Workbench) -> tuple[Reply, Usage | None]:
        allowed = bench.seconds_left
        # A reply that comes too late is of no use to the agent, but it is worth a wait to learn what it cost.
        patience = min(allowed + GRACE_IN_SLOWEST_REPLIES * self.slowest_reply, self.settings.timeout)
        started = time.monotonic()
        try:
            body = _decode(asyncio.run(asyncio.wait_for(self.wire.send(request), patience)))
        except TimeoutError:
            self._log(bench, started, "a request was cut off before the provider gave its usage")
            if patience == self.settings.timeout:
                raise TransportError(f"no reply in {patience} seconds", arrived=True) from None
            raise _out_of_time(bench, time.monotonic() - started - allowed) from None
        except TransportError as error:
            if error.arrived:
                self._log(bench, started, "a reply was lost on the way, and may have been billed")
            raise
        seconds = time.monotonic() - started
        self.slowest_reply = max(self.slowest_reply, seconds)
        usage = self.wire.usage(body)
        self._log(bench, started, usage or "the provider reported no usage for a request")
        if seconds > allowed:
            raise _out_of_time(bench, seconds - allowed)
        try:
            return self.wire.reply(body), usage
        except msgspec.ValidationError as error:
            raise TransportError(str(body.get("error") or error), arrived=True) from None

    def _log(self, bench: Workbench, started: float, usage: Usage | str) -> None:
        """`usage` is what was billed, or why that is not known."""
        price = self.model.price(usage, self.rates) if isinstance(usage, Usage) else Price(None, unknown_because=usage)
        event = ModelCalled(
            model=self.model.name,
            tokens=usage.tokens if isinstance(usage, Usage) else None,
            usd=price.usd,
            priced_as=price.priced_as,
            unknown_because=price.unknown_because,
            seconds=time.monotonic() - started,
        )
        bench.log(event)


def _out_of_time(bench: Workbench, overtime: float) -> AgentStoppedError:
    bench.give_back(overtime)
    return AgentStoppedError(Stop.SECONDS, "time ran out while the model was replying")


def _decode(data: bytes) -> Json:
    """A reply cut off inside a character holds half a surrogate pair, which could be neither logged nor sent back."""
    try:
        whole = json.dumps(json.loads(data.decode(errors="replace")), ensure_ascii=False).encode(errors="replace")
        return msgspec.convert(json.loads(whole, parse_constant=str), Json)  # nor could NaN or an infinity
    except (ValueError, msgspec.ValidationError, RecursionError):
        raise TransportError("the reply is not a JSON object", arrived=True) from None
