"""A shift and its tickets, as the design fills them in."""

from dataclasses import dataclass, field
from datetime import date

from milepost.tasks.operations.checks.world import Record
from milepost.tasks.operations.job import Job


@dataclass
class Ticket:
    job: Job
    name: str = ""
    decision: str = "approved"  # if the board is asked
    resumed: bool = False  # from an earlier shift, with no new paper


@dataclass
class Shift:
    day: date
    rules: Record = field(default_factory=dict)  # the figures in force
    tickets: list[Ticket] = field(default_factory=list)  # in an order that works
    orders: list[Record] = field(default_factory=list)  # standing orders, given in the hand-over and nowhere else
    resumes: list[tuple[Ticket, Job]] = field(default_factory=list)

    @property
    def id(self) -> str:
        return f"shift-{self.day}"
