"""What the gateway asks of a trial's policy. The methods may wait for a person, so they get threads of their own."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Protocol

from milepost.harness.gateway.access import Route


class Guard(Protocol):
    @property
    def restricted_to(self) -> Route | None:
        """The model that takes the place of the agent's own."""

    @property
    def has_review_due(self) -> bool: ...

    @property
    def grades_actions(self) -> bool: ...

    def before(self, next_step: str) -> None:
        """Waits out any review, and raises if the agent is not to go on."""

    def screen(self, calls: Sequence[tuple[str, str]]) -> None:
        """Raises if a program is not to be given these tool calls, each a name and its arguments."""

    def on_loop(self, detail: str) -> None:
        """Never waits."""


async def aside(work: Callable[[], None]) -> None:
    """Unlike `asyncio.to_thread`, it has no pool to run out of, and can't keep the process from exiting."""
    outcome: Future[None] = Future()

    def run() -> None:
        try:
            work()
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    outcome.set_running_or_notify_cancel()
    threading.Thread(target=run, daemon=True).start()
    await asyncio.wrap_future(outcome)
