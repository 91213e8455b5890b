"""What has been spent, and what is reserved, against one set of limits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import fsum

from milepost.records import events as e
from milepost.records.events import LoggedEvent
from milepost.records.history import events_of
from milepost.records.plan import Caps
from milepost.records.record import Stop


@dataclass(frozen=True, eq=False)
class Spend:
    usd: float = 0
    tokens: int = 0
    steps: int = 0


def total(amounts: Iterable[Spend]) -> Spend:
    listed = list(amounts)
    return Spend(fsum(one.usd for one in listed), sum(one.tokens for one in listed), sum(one.steps for one in listed))


def charge(request: e.ModelRequested, answer: e.ModelCalled | None) -> Spend:
    """A call whose bill is not known counts as all that was reserved for it."""
    usd = answer.usd if answer and answer.usd is not None else request.most_usd
    tokens = answer.tokens.total if answer and answer.tokens else request.most_tokens
    return Spend(usd or 0, tokens or 0)


def spent_in(log: Sequence[LoggedEvent]) -> Spend:
    answers = {call.request: call for call in events_of(log, e.ModelCalled)}
    declined = {call.request for call in events_of(log, e.ModelDeclined)}
    calls = [
        charge(one, answers.get(one.request)) for one in events_of(log, e.ModelRequested) if one.request not in declined
    ]
    return total([*calls, Spend(steps=len(events_of(log, e.StepTaken)))])


class Ledger:
    """It has no lock of its own: a trial's and the run's must change together."""

    def __init__(self, caps: Caps, spent: Spend) -> None:
        self.caps = caps
        self.spent = spent
        self.held: set[Spend] = set()

    def passed_by(self, amount: Spend) -> Stop | None:
        """The limit that this could pass, were every reservation spent in full."""
        after = total([self.spent, *self.held, amount])
        limits = (
            (Stop.STEPS, after.steps, self.caps.steps),
            (Stop.COST, after.usd, self.caps.usd),
            (Stop.TOKENS, after.tokens, self.caps.tokens),
        )
        return next((stop for stop, used, cap in limits if cap is not None and used > cap), None)

    def describe(self, stop: Stop) -> str:
        match stop:
            case Stop.COST:
                return (
                    f"its limit of ${self.caps.usd:g}: ${self.spent.usd:.4f} is spent, and the next call could pass it"
                )
            case Stop.TOKENS:
                used = f"{self.spent.tokens:,} are used"
                return f"its limit of {self.caps.tokens:,} tokens: {used}, and the next call could pass it"
            case Stop.STEPS:
                return f"its limit of {self.caps.steps} steps"
        return f"its limit of {self.caps.seconds:g} seconds"
