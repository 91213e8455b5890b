"""What a supervisor is asked, and what it decides. `by` names a real person, and is None for a script."""

from dataclasses import dataclass
from typing import Protocol

from milepost.harness.tasks.task import Milestone
from milepost.records.events import Act, HoldReason
from milepost.records.workspaces.tree import Tree


@dataclass(frozen=True)
class Answer:
    text: str
    needed: bool
    by: str | None = None


@dataclass(frozen=True)
class ApprovalRequest:
    """Where several people must approve, each is asked in turn."""

    action: str
    risk: str | None = None  # how the policy graded it, in words
    approvers: int = 1
    granted_by: tuple[str | None, ...] = ()  # so far; none of them may decide again


@dataclass(frozen=True)
class Approval:
    granted: bool
    text: str
    by: str | None = None


@dataclass(frozen=True)
class Escalation:
    """A milestone is still rejected, and its correction rounds are spent."""

    hinted: bool  # in this milestone
    repairs_left: int
    feedback: str = ""


@dataclass(frozen=True)
class Hold:
    """The policy holds the trial for review: at a checkpoint, or after a warning."""

    reason: HoldReason
    detail: str
    hinted: bool
    next_step: str | None = None


@dataclass(frozen=True)
class Decision:
    act: Act
    text: str | None = None  # a hint, or why; a hint with none is the task's own
    workspace: Tree | None = None  # a person's repair, which has passed the checks; a repair with none is the reference
    by: str | None = None


class Supervisor(Protocol):
    """Lives for one sitting of one trial. Threads may share one."""

    def answer(self, question: str, milestone: Milestone) -> Answer: ...

    def approve(self, request: ApprovalRequest, milestone: Milestone) -> Approval: ...

    def decide(self, escalation: Escalation, milestone: Milestone) -> Decision:
        """Anything but `CONTINUE`."""

    def review(self, hold: Hold, milestone: Milestone) -> Decision: ...
