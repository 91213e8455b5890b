"""The limits that all of a run's trials share, and whatever else makes it pause."""

import threading
import time
from dataclasses import dataclass

from milepost.harness.limits.ledger import Ledger, Spend
from milepost.records.plan import Caps
from milepost.records.record import Stop


@dataclass(frozen=True)
class Pause:
    reason: str
    limit: Stop | None = None  # the one to raise, if that is what it takes to go on


class RunLimits:
    def __init__(self, caps: Caps, spent: Spend) -> None:
        self.ledger = Ledger(caps, spent)
        self.lock = threading.Lock()  # for the trials' ledgers too
        self.pause: Pause | None = None
        self._began = time.monotonic()

    def stop(self, reason: str, limit: Stop | None = None) -> None:
        """The first reason stands."""
        self.pause = self.pause or Pause(reason, limit)

    def reach(self, limit: Stop, wanted: Spend | None = None) -> None:
        self.stop(f"the run reached {self.ledger.describe(limit, wanted)}", limit)

    def is_pausing(self) -> bool:
        allowed = self.ledger.caps.seconds
        if allowed is not None and time.monotonic() - self._began >= allowed:
            self.reach(Stop.SECONDS)
        return self.pause is not None
