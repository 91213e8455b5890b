"""What a run's trials share of the gateway: one event loop, one pool of connections, and each model's traffic."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import CancelledError
from typing import Any, TypeVar

import aiohttp

from milepost.harness.errors import RunPausedError
from milepost.harness.gateway.access import Route
from milepost.harness.gateway.endpoint import Endpoint
from milepost.harness.gateway.traffic import Changes, Pace, Traffic
from milepost.harness.gateway.upstream import open_session
from milepost.records.events import Event
from milepost.records.rates import Rates
from milepost.records.workspaces.store import Store

Result = TypeVar("Result")


class Gateway:
    """Only `run`, `cut_off_calls` and `close` are for other threads."""

    def __init__(
        self,
        rates: Rates,
        store: Store,
        per_minute: float | None,
        note: Callable[[str], None],
        earlier: Sequence[Event] = (),
    ) -> None:
        self.rates = rates
        self.store = store
        self.note = note
        self.changes = Changes()
        self.calls: set[asyncio.Task[Any]] = set()
        self._per_minute = per_minute
        self._earlier = earlier
        self._paces: dict[Endpoint, Pace] = {}
        self._traffic: dict[tuple[Endpoint, str], Traffic] = {}
        self._closed = False
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="gateway", daemon=True)
        self._thread.start()
        self.session = self.run(self._open())

    def run(self, work: Coroutine[Any, Any, Result]) -> Result:
        try:
            if not self._closed:
                return asyncio.run_coroutine_threadsafe(work, self._loop).result()
            work.close()
        except CancelledError:
            pass
        raise RunPausedError("the run was interrupted")

    def traffic(self, route: Route) -> Traffic:
        endpoint = route.endpoint
        pace = self._paces.setdefault(endpoint, Pace(endpoint.requests_per_minute or self._per_minute))
        if (endpoint, route.model) not in self._traffic:
            self._traffic[endpoint, route.model] = Traffic(pace).recalling(route.name, self._earlier)
        return self._traffic[endpoint, route.model]

    def cut_off_calls(self) -> None:
        """Each is booked at its reservation."""
        self._loop.call_soon_threadsafe(lambda: [call.cancel() for call in self.calls])

    def close(self) -> None:
        self._closed = True
        asyncio.run_coroutine_threadsafe(self._shut(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _open(self) -> aiohttp.ClientSession:
        return open_session()

    async def _shut(self) -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self.session.close()
