"""What one trial does about a request that failed, and whose fault that was."""

import time

from milepost.harness.errors import AgentStoppedError, ModelError, ProviderError
from milepost.harness.gateway.access import Route
from milepost.harness.gateway.failures import BLOCKED, Failure, is_malformed_call, refusal_in
from milepost.harness.gateway.traffic import BREAKER_CALLS, Traffic
from milepost.harness.gateway.upstream import Incoming
from milepost.harness.journal import Journal
from milepost.harness.limits.allowance import Allowance
from milepost.harness.limits.clock import Activity
from milepost.records.events import CallRefused, ModelCalled, Refused
from milepost.records.history import events_of
from milepost.records.record import Stop

MAX_FRUITLESS_REQUESTS = 200


class Recovery:
    def __init__(self, retries: int, allowance: Allowance, journal: Journal, *, for_agent: bool) -> None:
        self.has_answered = any(call.used and not call.oversight for call in events_of(journal.events, ModelCalled))
        self.providers_fault: str | None = None  # if the last call failed through it
        self.last_complaint: str | None = None
        self._for_agent = for_agent
        self._retries = retries
        self._allowance = allowance
        self._journal = journal
        self._fruitless = 0  # in a row
        self._broken_streams = 0  # in a row

    def answered(self) -> None:
        self.has_answered = True
        self.providers_fault = None
        self._fruitless = self._broken_streams = 0

    def refuse(self, status: int, what: str) -> ModelError:
        self._journal.log(CallRefused(reason=what))
        return self._turn_down(status, "", f"Milepost's gateway refused {what}.")

    def meet(self, incoming: Incoming, route: Route, traffic: Traffic, retries: int, attempt: Activity) -> float | None:
        """Raises, or gives the seconds before another try. A stream that the agent has part of is its own to retry."""
        failure = incoming.failure or Failure("")
        problem = f"{route.name}: {failure.describe(route.endpoint)}"
        if failure.stops_the_run(has_answered=traffic.has_answered):
            self._allowance.clock.excuse(attempt)
            raise self._allowance.pause_run(problem)
        if failure.is_the_requests_fault:
            complaint = self._turn_down(failure.status or 400, failure.body, problem)
            self.providers_fault = None
            if failure.is_shut_out:  # about this request, unless the key or the model has just gone
                self.providers_fault = problem
                if traffic.given_up + 1 >= BREAKER_CALLS:
                    raise self._give_up(problem, traffic)
                traffic.given_up += 1
            if category := refusal_in(failure.body):
                self._note_refusal(category)
            if category == BLOCKED:  # someone should look at what the agent did
                self._journal.transcribe("system", problem)
            self.has_answered |= is_malformed_call(failure.body)
            if incoming.passed_on:
                return None
            raise complaint
        self._allowance.clock.excuse(attempt)
        self.providers_fault = problem
        self._broken_streams += bool(incoming.passed_on)
        retries = self._broken_streams - 1 if incoming.passed_on else retries
        wait = failure.wait(retries)
        if wait is None or retries >= self._retries:
            raise self._give_up(f"{problem} It was tried {retries + 1} times." if retries else problem, traffic)
        if failure.status in (429, 503, 529):
            traffic.quiet_until = max(traffic.quiet_until, time.monotonic() + wait)
        if incoming.passed_on:
            return None
        self._journal.transcribe("system", f"Retrying in {wait:.1f} s: {problem}")
        return wait

    def _note_refusal(self, category: str) -> None:
        self.has_answered = True
        if self._for_agent:
            self._journal.log(Refused(by="model", category=category))
            if category == BLOCKED:
                self._allowance.halt(AgentStoppedError(Stop.BLOCKED, "the provider stopped the conversation"))

    def _give_up(self, problem: str, traffic: Traffic) -> Exception:
        traffic.given_up += 1
        if traffic.given_up >= BREAKER_CALLS:
            return self._allowance.pause_run(f"{BREAKER_CALLS} calls in a row failed. {problem}")
        return self._allowance.halt(ProviderError(problem))

    def _turn_down(self, status: int, body: str, detail: str) -> ModelError:
        self.last_complaint = detail
        self._fruitless += 1
        if self._fruitless >= MAX_FRUITLESS_REQUESTS:
            why = f"{self._fruitless} of the agent's requests in a row were turned down. The last: {detail}"
            self._allowance.halt(AgentStoppedError(Stop.LOOP, why))
        return ModelError(status, body, detail)
