"""How a sitting of a trial ended, and whether another could do better."""

from dataclasses import dataclass

from milepost.harness.errors import HarnessError
from milepost.harness.sandboxes.protocol import EngineLostError
from milepost.records.events import TrialEnded, TrialPaused
from milepost.records.record import Outcome

INTERRUPTED = TrialPaused(reason="the run was interrupted")


@dataclass(frozen=True)
class Ending:
    event: TrialEnded | TrialPaused
    may_pass: bool = False
    stops_the_run: bool = False  # if it does not pass, since every trial would meet the same

    @classmethod
    def by(cls, error: HarnessError) -> "Ending":
        event = TrialEnded(outcome=Outcome.ERROR, reason=str(error))
        return cls(event, error.may_pass, stops_the_run=isinstance(error, EngineLostError))
