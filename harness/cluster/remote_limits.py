"""The run's limits as one trial on a worker sees them. The coordinator has the only ledger."""

from contextlib import suppress

from msgspec.structs import replace

from milepost.harness.cluster.desk import TrialDesk
from milepost.harness.cluster.line import Line
from milepost.harness.errors import WritingStoppedError
from milepost.harness.limits.ledger import Ledger, Spend
from milepost.harness.limits.run_limits import Pause, RunLimits
from milepost.records.plan import Caps
from milepost.records.record import Stop


class RemoteLimits(RunLimits):
    def __init__(self, caps: Caps, line: Line) -> None:
        super().__init__(untimed := replace(caps, seconds=None), Spend())
        self._line = line
        if untimed != Caps():
            self.ledger = _RemoteLedger(untimed, line)

    def stop(self, reason: str, limit: Stop | None = None) -> None:
        super().stop(reason, limit)
        with suppress(WritingStoppedError):
            self._line.call(TrialDesk.stop, Pause(reason, limit))

    def is_pausing(self) -> bool:
        failure = self._line.disk.failure
        self.pause = self.pause or self._line.notice.pause or (Pause(failure) if failure else None)
        return self.pause is not None


class _RemoteLedger(Ledger):
    def __init__(self, caps: Caps, line: Line) -> None:
        super().__init__(caps, Spend())
        self._line = line

    def refresh(self) -> None:
        self.spent, held = self._line.call(TrialDesk.standing)
        self.held = {held} if held else set()

    def hold(self, amount: Spend) -> bool:
        return self._line.call(TrialDesk.hold, id(amount), amount)

    def settle(self, held: Spend, spent: Spend) -> None:
        self._line.call(TrialDesk.settle, id(held), spent)

    def take_step(self) -> bool:
        return self.caps.steps is None or self._line.call(TrialDesk.take_step)
