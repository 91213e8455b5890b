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
    lost: int = 0  # calls that count at their reservation, since their replies were lost


def total(amounts: Iterable[Spend]) -> Spend:
    listed = list(amounts)
    counts = (sum(getattr(one, name) for one in listed) for name in ("tokens", "steps", "lost"))
    return Spend(fsum(one.usd for one in listed), *counts)


def charge(request: e.ModelRequested, answer: e.ModelCalled | None) -> Spend:
    """A call whose bill is not known counts as all that was reserved for it."""
    usd = answer.usd if answer and answer.usd is not None else request.most_usd
    tokens = answer.tokens.total if answer and answer.tokens else request.most_tokens
    return Spend(usd or 0, tokens or 0, lost=int(not (answer and (answer.tokens or answer.used))))


def spent_in(log: Sequence[LoggedEvent], *, for_run: bool) -> Spend:
    """A trial's own limits leave out lost replies, and the calls of its classifier and its judge."""
    answers = {call.request: call for call in events_of(log, e.ModelCalled)}
    declined = {call.request for call in events_of(log, e.ModelDeclined)}
    sent = (
        request
        for request in events_of(log, e.ModelRequested)
        if request.request not in declined and (for_run or not request.oversight)
    )
    calls = (charge(request, answers.get(request.request)) for request in sent)
    return total([*(call for call in calls if for_run or not call.lost), Spend(steps=len(events_of(log, e.StepTaken)))])


class Ledger:
    """It has no lock of its own: a trial's and the run's must change together."""

    def __init__(self, caps: Caps, spent: Spend) -> None:
        self.caps = caps
        self.spent = spent
        self.held: set[Spend] = set()

    def refresh(self) -> None:
        """For a ledger that is kept on another machine."""

    def hold(self, amount: Spend) -> bool:
        """Gives whether there was room."""
        if has_room := not self.passed_by(amount):
            self.held.add(amount)
        return has_room

    def settle(self, held: Spend, spent: Spend) -> None:
        self.held.discard(held)
        self.spent = total([self.spent, spent])

    def take_step(self) -> bool:
        """Gives whether there was room."""
        if has_room := self.passed_by(Spend(steps=1)) is not Stop.STEPS:
            self.spent = total([self.spent, Spend(steps=1)])
        return has_room

    def passed_by(self, amount: Spend) -> Stop | None:
        """The limit that this could pass, were every reservation spent in full."""
        after = total([self.spent, *self.held, amount])
        limits = (
            (Stop.STEPS, after.steps, self.caps.steps),
            (Stop.COST, after.usd, self.caps.usd),
            (Stop.TOKENS, after.tokens, self.caps.tokens),
        )
        return next((stop for stop, used, cap in limits if cap is not None and used > cap), None)

    def describe(self, stop: Stop, wanted: Spend | None = None) -> str:
        """`wanted` is what the next call would have to reserve."""
        match stop:
            case Stop.COST:
                standing = f"its limit of ${self.caps.usd:g}: ${self.spent.usd:.4f} is spent"
                more = f"the next call could cost ${wanted.usd:.4f}" if wanted else None
            case Stop.TOKENS:
                standing = f"its limit of {self.caps.tokens:,} tokens: {self.spent.tokens:,} are used"
                more = f"the next call could use {wanted.tokens:,}" if wanted else None
            case Stop.STEPS:
                return f"its limit of {self.caps.steps} steps"
            case _:
                return f"its limit of {self.caps.seconds:g} seconds"
        lost = " or reserved for replies that were lost" * bool(self.spent.lost)
        return f"{standing}{lost}, and {more or 'a reply did not fit in the rest'}"
