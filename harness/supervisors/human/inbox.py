"""A reviewer's end: finds a run's waiting items, and speaks to one."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from milepost.harness.agents.manual.client import ClosedError
from milepost.harness.hatch import dial, hear
from milepost.harness.presence import ANSWER_SECONDS, running_since
from milepost.harness.supervisors.human.wire import Item, Look, Reply, Request, Take
from milepost.records.errors import InputError
from milepost.records.run_folder import WAITING_PREFIX, read_run

POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Inbox:
    run: Path

    def items(self) -> list[Item]:
        """Oldest first."""
        found = []
        for address in self.run.glob(f"{WAITING_PREFIX}*"):
            with suppress(ClosedError):
                found.append(self.send(address.name.removeprefix(WAITING_PREFIX), Look()).item)
        return sorted(found, key=lambda item: item.since)

    def await_items(self, seconds: float) -> list[Item]:
        """Waits for a run that is still starting, but not for one that is over."""
        deadline = time.monotonic() + seconds
        while not (found := self.items()) and time.monotonic() < deadline:
            with suppress(InputError):  # it may be half made
                if not running_since(self.run) and not read_run(self.run).unfinished:
                    break
            time.sleep(POLL_SECONDS)
        if not found:
            read_run(self.run)  # says so, if it is not a run at all
        return found

    def send(self, item: str, request: Request) -> Reply:
        """Raises `InputError` if it is refused."""
        with self._calling(item, request) as reply:
            return reply

    @contextmanager
    def taken(self, item: str, by: str) -> Iterator[Reply]:
        with self._calling(item, Take(by)) as reply:
            yield reply

    @contextmanager
    def _calling(self, item: str, request: Request) -> Iterator[Reply]:
        seconds = ANSWER_SECONDS if isinstance(request, Look) else None
        with self._explained(item):
            line = dial(self.run / f"{WAITING_PREFIX}{item}", request, seconds)
        with line:
            with self._explained(item):
                reply = hear(line, Reply)
            if reply.refused:
                raise InputError(reply.refused)
            yield reply

    @contextmanager
    def _explained(self, item: str) -> Iterator[None]:
        try:
            yield
        except PermissionError:
            raise InputError(f"{self.run}: another user started this run, and only they can review it.") from None
        except (OSError, ValueError):
            raise ClosedError(f"no item {item} is waiting. It may have been decided, or its trial paused.") from None
