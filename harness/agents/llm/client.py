"""Gets one reply from a model: within the agent's time, through passing failures, and on the books."""

import asyncio
import json
import time
from dataclasses import dataclass

import msgspec

from milepost.harness.agents.llm import failures
from milepost.harness.agents.llm.endpoint import Endpoint
from milepost.harness.agents.llm.turns import Json, Reply
from milepost.harness.agents.llm.wire import Request, StatusError, TransportError, Wire
from milepost.harness.agents.protocol import Workbench
from milepost.harness.errors import AgentStoppedError, HarnessError
from milepost.harness.pricing import Price, ServedModel, Usage
from milepost.records.events import ModelCalled
from milepost.records.rates import Rates
from milepost.records.record import Stop


class TooLongError(Exception):
    """The provider says that the request does not fit the model's context window."""


@dataclass(frozen=True)
class Client:
    wire: Wire
    endpoint: Endpoint
    model: ServedModel
    rates: Rates
    retries: int

    def complete(self, request: Request, bench: Workbench) -> tuple[Reply, Usage | None]:
        allowed = bench.seconds_left
        retries = 0
        while True:
            left = bench.seconds_left
            try:
                return self._try(request, bench)
            except (StatusError, TransportError) as failure:
                self._wait_out(failure, retries, bench)
                retries += 1
            except TimeoutError:
                if left < allowed / 2:
                    raise HarnessError(f"{self.model.name}: failed requests used up the agent's time.") from None
                raise AgentStoppedError(Stop.SECONDS, "time ran out while the model was replying") from None

    def _wait_out(self, failure: failures.Failure, retries: int, bench: Workbench) -> None:
        problem = failures.describe(failure, self.endpoint)
        if failures.is_overflow(failure):
            raise TooLongError(problem) from None
        wait = failures.wait_before_retry(failure, retries)
        if wait is None or retries == self.retries:
            tries = f", after {retries + 1} tries" if retries else ""
            raise HarnessError(f"{self.model.name}{tries}: {problem}") from None
        bench.transcribe("system", f"Retrying in {wait:.1f} s: {problem}")
        with bench.off_clock():
            time.sleep(wait)

    def _try(self, request: Request, bench: Workbench) -> tuple[Reply, Usage | None]:
        if (seconds := bench.seconds_left) <= 0:
            raise TimeoutError
        started = time.monotonic()
        try:
            body = _decode(asyncio.run(asyncio.wait_for(self.wire.send(request), seconds)))
        except TimeoutError:
            self._log(bench, started, "a request was cut off at the time limit, before the provider gave its usage")
            raise
        except TransportError as error:
            if error.arrived:
                self._log(bench, started, "a reply was lost on the way, and may have been billed")
            raise
        usage = self.wire.usage(body)
        self._log(bench, started, usage or "the provider reported no usage for a request")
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


def _decode(data: bytes) -> Json:
    """A reply cut off inside a character holds half a surrogate pair, which could be neither logged nor sent back."""
    try:
        whole = json.dumps(json.loads(data.decode(errors="replace")), ensure_ascii=False).encode(errors="replace")
        return msgspec.convert(json.loads(whole), Json)
    except (ValueError, msgspec.ValidationError, RecursionError):
        raise TransportError("the reply is not a JSON object", arrived=True) from None
