"""What `milepost review` and a waiting item say to each other. All text from a trial is already inert."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from msgspec import Struct

from milepost.harness.agents.manual import wire as manual

Kind = Literal["approval", "question", "hold", "escalation"]


class Choice(StrEnum):
    APPROVE = "approve"
    DENY = "deny"
    ANSWER = "answer"
    CONTINUE = "continue"
    HINT = "hint"
    ROLLBACK = "rollback"
    REPAIR = "repair"  # the person's own
    REFERENCE = "reference"  # a repair with the task's solution
    FAIL = "fail"
    CANCEL = "cancel"
    LATER = "later"


class Item(Struct, frozen=True, kw_only=True):
    id: str
    kind: Kind
    summary: str
    trial_id: str
    task_id: str
    agent: str
    milestone: str
    round: int
    since: datetime
    choices: tuple[Choice, ...]
    risk: str | None = None
    approvers: int = 1
    granted_by: tuple[str, ...] = ()
    taken_by: str | None = None


class Brief(Struct, frozen=True, kw_only=True):
    asked: str  # never cut
    instruction: str
    changes: str
    diff: str
    failures: str
    spend: str
    last_words: str
    next_step: str


class _Request(Struct, frozen=True, tag=True):
    pass


class Look(_Request, frozen=True):
    pass


class Show(_Request, frozen=True):
    by: str


class Take(_Request, frozen=True):
    """The item is this reviewer's alone, and their time runs, until they decide or this connection closes."""

    by: str


class Work(_Request, frozen=True):
    """In the repair's sandbox."""

    ticket: str
    request: manual.Request


class Decide(_Request, frozen=True):
    by: str
    choice: Choice
    text: str = ""
    needed: bool | None = None  # of a question
    minutes: float | None = None
    ticket: str | None = None


Request = Look | Show | Take | Work | Decide


class Reply(Struct, frozen=True, kw_only=True):
    item: Item
    refused: str | None = None  # why nothing was done
    brief: Brief | None = None
    ticket: str | None = None
    worked: manual.Reply | None = None
    minutes: float | None = None  # charged for a decision
