"""Loads the gateway when an agent first needs it, so that a run with no model starts sooner."""

import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from milepost.records.events import BoundsWidened, Event, ModelCalled
from milepost.records.rates import Rates
from milepost.records.workspaces.store import Store

if TYPE_CHECKING:
    from milepost.harness.gateway.gateway import Gateway

LESSONS = (ModelCalled, BoundsWidened)  # what the gateway needs of `earlier` sittings


class GatewayOnDemand:
    def __init__(
        self,
        rates: Rates,
        store: Store,
        per_minute: float | None,
        note: Callable[[str], None],
        earlier: Sequence[Event],
    ) -> None:
        self.lessons = _telling_in(earlier)
        self._arguments = rates, store, per_minute, note, self.lessons
        self._lock = threading.Lock()
        self._gateway: Gateway | None = None

    def get(self) -> "Gateway":
        from milepost.harness.gateway.gateway import Gateway

        with self._lock:
            self._gateway = self._gateway or Gateway(*self._arguments)
            return self._gateway

    def cut_off_calls(self) -> None:
        if self._gateway:
            self._gateway.cut_off_calls()

    def close(self) -> None:
        if self._gateway:
            self._gateway.close()


def _telling_in(earlier: Sequence[Event]) -> list[Event]:
    """Each model's longest reply, and the times that it passed its bounds."""
    calls = [(event.tokens.output, event) for event in earlier if isinstance(event, ModelCalled) and event.tokens]
    longest = {call.model: call for _, call in sorted(calls, key=lambda pair: pair[0])}
    return [*longest.values(), *(event for event in earlier if isinstance(event, BoundsWidened))]
