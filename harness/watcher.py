"""How a run tells the outside what it is doing."""

from collections.abc import Sequence
from typing import Protocol

from milepost.records.events import Event
from milepost.records.plan import Plan
from milepost.records.rates import Rates
from milepost.records.record import Record


class Listener(Protocol):
    """It is called from many threads."""

    def note(self, text: str) -> None: ...

    def on_event(self, event: Event) -> None: ...


class Watcher(Listener, Protocol):
    @property
    def is_attended(self) -> bool:
        """Whether a person is there, who can interrupt a second time."""

    def on_start(self, plan: Plan, rates: Rates, finished: int, earlier: Sequence[Event]) -> None:
        """A resumed run has trials that are already `finished`, and `earlier` events that cost something."""

    def on_record(self, record: Record) -> None: ...
