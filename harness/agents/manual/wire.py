"""What `milepost attach` and a manual trial say to each other: one line of JSON each way on a connection."""

from enum import StrEnum

from msgspec import Struct

from milepost.records.record import Claim, Outcome

MAX_FILE_BYTES = 16 * 1024**2
COMMAND_SECONDS = 300


class _Request(Struct, frozen=True, tag=True):
    pass


class Look(_Request, frozen=True):
    """How the trial stands. It tells nothing of the task, so it leaves the clock alone."""


class Show(_Request, frozen=True):
    pass


class Exec(_Request, frozen=True):
    command: str
    stdin: bytes = b""
    seconds: float = COMMAND_SECONDS
    folder: str | None = None  # a shell's working directory. With one, exported variables last too


class Get(_Request, frozen=True):
    path: str


class Put(_Request, frozen=True):
    path: str
    content: bytes
    executable: bool = False


class Ask(_Request, frozen=True):
    question: str


class Approve(_Request, frozen=True):
    action: str


class CallTool(_Request, frozen=True):
    name: str | None = None  # with none, the tools are listed
    arguments: str = "{}"


class Submit(_Request, frozen=True):
    claim: Claim | None = None
    pause: bool = False  # leaves the next round waiting, with its message unseen


class Pause(_Request, frozen=True):
    pass


Request = Look | Show | Exec | Get | Put | Ask | Approve | CallTool | Submit | Pause


class State(StrEnum):
    WAITING = "waiting"  # no one has taken up this round
    WORKING = "working"
    PAUSED = "paused"
    JUDGING = "judging"
    CLOSED = "closed"


class Standing(Struct, frozen=True, kw_only=True):
    trial_id: str
    task_id: str
    attempt: int
    state: State
    milestone: str
    round: int
    seconds_worked: float
    seconds_left: float


class Reply(Struct, frozen=True, kw_only=True, omit_defaults=True):
    trial: Standing
    refused: str | None = None  # why nothing was done
    message: str | None = None
    answer: str | None = None
    granted: bool | None = None
    status: int | None = None
    output: str | None = None
    timed_out: bool | None = None
    folder: str | None = None
    content: bytes | None = None
    passed: bool | None = None
    failed_checks: tuple[str, ...] | None = None
    outcome: Outcome | None = None
    reason: str | None = None
