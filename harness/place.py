"""Where a trial stands in the milestone loop. An interrupted one finds its place again from its events."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from milepost.records import events as e
from milepost.records.events import InterventionKind, LoggedEvent
from milepost.records.record import MilestoneStatus


@dataclass
class Place:
    ended: list[MilestoneStatus] = field(default_factory=list)  # of the milestones behind it
    round: e.RoundStarted | None = None  # of the milestone that it is in
    submitted: bool = False  # in that round
    hinted: bool = False  # in that milestone
    from_reference: int | None = None  # the last milestone that was repaired with the reference, by its index

    @property
    def repairs(self) -> int:
        return self.ended.count(MilestoneStatus.REPAIRED)

    def follow(self, event: e.Event) -> None:
        match event:
            case e.RoundStarted():
                self.round, self.submitted = event, False
            case e.Submitted():
                self.submitted = True
            case e.Intervened(kind=InterventionKind.HINT):
                self.hinted = True
            case e.Intervened(kind=InterventionKind.REPAIR, own_work=False):
                self.from_reference = len(self.ended)
            case e.MilestoneEnded():
                self.ended.append(event.status)
                self.round, self.submitted, self.hinted = None, False, False


def place_in(log: Sequence[LoggedEvent]) -> Place:
    place = Place()
    for line in log:
        place.follow(line.event)
    return place
