"""What a supervisor decides."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from milepost.harness.tasks.task import Milestone


@dataclass(frozen=True)
class Answer:
    text: str
    needed: bool


@dataclass(frozen=True)
class Approval:
    granted: bool
    text: str


@dataclass(frozen=True)
class Escalation:
    """A milestone is still rejected, and its correction rounds are spent."""

    hinted: bool  # in this milestone
    repairs_left: int


class Decision(Enum):
    HINT = auto()
    REPAIR = auto()
    CANCEL = auto()
    FAIL = auto()


class Supervisor(Protocol):
    """Lives for one trial."""

    def answer(self, question: str, milestone: Milestone) -> Answer: ...

    def approve(self, action: str, milestone: Milestone) -> Approval: ...

    def decide(self, escalation: Escalation) -> Decision: ...
