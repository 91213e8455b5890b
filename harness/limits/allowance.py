"""What one trial may still use, of its own limits and of the run's."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from milepost.harness.errors import AgentStoppedError, HarnessError, ProviderError, RunPausedError, SteppedInError
from milepost.harness.limits.clock import Clock
from milepost.harness.limits.ledger import Ledger, Spend
from milepost.harness.limits.run_limits import RunLimits
from milepost.records.plan import Caps
from milepost.records.record import Stop

HALTS = (AgentStoppedError, RunPausedError, SteppedInError, HarnessError)


@dataclass(frozen=True)
class Quote:
    """The most that a call could cost, for any cap on its reply."""

    at: Callable[[int], Spend]
    wanted: int  # the cap that the agent asked for
    least: int  # below this, the call is not worth the trial's making
    least_for_run: int


@dataclass(frozen=True)
class Reservation:
    most: Spend
    max_output: int
    lowered_by: tuple[Ledger, Stop] | None = None  # the limit that left room only for a shorter reply


class Allowance:
    """Threads may share one."""

    def __init__(self, run: RunLimits, caps: Caps, spent: Spend, seconds: float) -> None:
        self.run = run
        self.clock = Clock(seconds)
        self._own = Ledger(caps, spent)
        self._ledgers = (self._own, run.ledger)  # its own first: a trial that would end anyway pauses no run
        self._halt: Exception | None = None

    @property
    def seconds_left(self) -> float:
        return max(0, (self._own.caps.seconds or float("inf")) - self.clock.seconds)

    @property
    def limits_dollars(self) -> bool:
        return any(ledger.caps.usd is not None for ledger in self._ledgers)

    @property
    def limits_spend(self) -> bool:
        return self.limits_dollars or any(ledger.caps.tokens is not None for ledger in self._ledgers)

    def halt(self, error: Exception) -> Exception:
        """Ends the agent's work, on whichever thread it is. The first cause stands."""
        self._halt = self._halt or error
        return self._halt

    @contextmanager
    def awaiting_oversight(self) -> Iterator[None]:
        """The wait is off the agent's clock, and whatever ends it stops the agent too, on whichever thread it is."""
        try:
            with self.clock.waiting():
                yield
        except HALTS as error:
            raise self.halt(error) from None

    def lift(self) -> None:
        """Lets the agent work again after the supervisor has stepped in."""
        if isinstance(self._halt, SteppedInError):
            self._halt = None

    def check_own(self) -> None:
        if self._halt:
            raise self._halt
        if not self.seconds_left:
            raise AgentStoppedError(Stop.SECONDS, f"the agent reached {self._own.describe(Stop.SECONDS)}")

    def check(self) -> None:
        """Once a pause has touched the agent's work, `check_own` raises too, so that the work is not judged."""
        self.check_own()
        if self.run.is_pausing():
            raise self._paused()

    def pause_run(self, reason: str) -> Exception:
        self.run.stop(reason)
        return self._paused()

    def is_over(self) -> bool:
        try:
            self.check()
        except HALTS:
            return True
        return False

    def require_step(self) -> None:
        self.check_own()
        with self.run.lock:
            if self._own.passed_by(Spend(steps=1)) is Stop.STEPS:
                raise self.reach(self._own, Stop.STEPS)

    def take_step(self) -> None:
        self.require_step()
        self.check()
        with self.run.lock:
            if not self.run.ledger.take_step():
                raise self.reach(self.run.ledger, Stop.STEPS)
            self._own.take_step()

    def reserve(self, quote: Quote) -> Reservation | None:
        """None means that calls in flight hold the room for now. Raises if there will never be enough."""
        self.check_own()
        with self.run.lock:
            chosen = Reservation(quote.at(quote.wanted), quote.wanted)
            for ledger, least in zip(self._ledgers, (quote.least, quote.least_for_run), strict=True):
                if ledger is self.run.ledger:
                    self.check()
                    ledger.refresh()
                if not (stop := ledger.passed_by(chosen.most)):
                    continue
                if ledger.held:
                    return None
                cap = _longest_reply(ledger, quote, least, chosen.max_output)
                if cap is None:
                    smallest = quote.at(min(least, chosen.max_output))
                    raise self.reach(ledger, ledger.passed_by(smallest) or stop, smallest)
                chosen = Reservation(quote.at(cap), cap, (ledger, ledger.passed_by(quote.at(cap + 1)) or stop))
            if not self.run.ledger.hold(chosen.most):  # a trial on another worker was quicker
                return None
            self._own.hold(chosen.most)
            return chosen

    def settle(self, reservation: Reservation, spent: Spend) -> None:
        with self.run.lock:
            for ledger in self._ledgers:
                ledger.settle(reservation.most, spent)

    def reach(self, ledger: Ledger, limit: Stop, wanted: Spend | None = None) -> Exception:
        if ledger is self.run.ledger:
            self.run.reach(limit, wanted)
            return self._paused()
        reached = f"the agent reached {ledger.describe(limit, wanted)}"
        if limit is not Stop.STEPS and ledger.spent.lost:  # it might not have, had the provider not failed
            return self.halt(ProviderError(reached))
        if limit is not Stop.STEPS and not ledger.spent.tokens:  # that would say nothing of the agent
            return self.halt(HarnessError(f"before its first call, {reached}. Start a run with a higher limit."))
        return self.halt(AgentStoppedError(limit, reached))

    def _paused(self) -> Exception:
        return self.halt(RunPausedError(self.run.pause and self.run.pause.reason))


def _longest_reply(ledger: Ledger, quote: Quote, least: int, too_long: int) -> int | None:
    caps = range(least, too_long)
    fitting = bisect_left(caps, True, key=lambda cap: ledger.passed_by(quote.at(cap)) is not None)
    return caps[fitting - 1] if fitting else None
