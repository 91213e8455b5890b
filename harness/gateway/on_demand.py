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
        self._arguments = rates, store, per_minute, note, earlier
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
