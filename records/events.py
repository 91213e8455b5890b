"""What happens in a trial, in order. The record and the progress bar are both made from these."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from msgspec import Struct

from milepost.records.policy import Level, Subject
from milepost.records.record import Amount, CheckResult, Claim, Count, MilestoneStatus, Outcome, Stop, Tokens


class InterventionKind(StrEnum):
    APPROVAL = "approval"
    ANSWER = "answer"
    HINT = "hint"
    REPAIR = "repair"


class Act(StrEnum):
    """What a supervisor does about a trial."""

    CONTINUE = "continue"
    HINT = "hint"
    ROLL_BACK = "rollback"  # to the milestone's start, for the agent to try again
    REPAIR = "repair"
    CANCEL = "cancel"
    FAIL = "fail"


class HoldReason(StrEnum):
    MILESTONE = "milestone"
    TIME = "time"
    SPEND = "spend"
    BUDGET = "budget"
    LOOP = "loop"


class _Event(Struct, frozen=True, kw_only=True, tag_field="type"):
    pass


class TrialStarted(_Event, frozen=True, kw_only=True, tag="trial_started"):
    trial_id: str
    started: datetime


class MilestoneStarted(_Event, frozen=True, kw_only=True, tag="milestone_started"):
    milestone: str


class RoundStarted(_Event, frozen=True, kw_only=True, tag="round_started"):
    round: Count
    message: str


class StepTaken(_Event, frozen=True, kw_only=True, tag="step_taken"):
    pass


class ModelRequested(_Event, frozen=True, kw_only=True, tag="model_requested"):
    """Written before the request leaves, so that nothing can be spent unseen."""

    request: Count  # from 1 in each trial
    model: str
    role: str | None = None
    oversight: bool = False  # made by a classifier or a judge, not by the agent
    most_tokens: Count | None
    most_usd: Amount | None


class ModelDeclined(_Event, frozen=True, kw_only=True, tag="model_declined"):
    """The request was turned down or never arrived, so nothing is billed."""

    request: Count
    detail: str


class ModelCalled(_Event, frozen=True, kw_only=True, tag="model_called"):
    request: Count
    model: str
    role: str | None = None
    oversight: bool = False
    tokens: Tokens | None  # None where the provider sent no usage
    usd: Amount | None
    priced_as: str | None = None
    unknown_because: str | None = None
    seconds: Amount
    tool_calls: tuple[str, ...] = ()
    used: bool = True  # False if the agent never had it whole
    reply: str | None = None  # the object that holds its bytes, if it went to a program


class BoundsWidened(_Event, frozen=True, kw_only=True, tag="bounds_widened"):
    """A provider counted this many more tokens than were reserved, so later calls reserve them too."""

    model: str
    extra_prompt: Count
    extra_output: Count


class CallRefused(_Event, frozen=True, kw_only=True, tag="call_refused"):
    """The gateway did not pass a request on."""

    reason: str


class ToolCalled(_Event, frozen=True, kw_only=True, tag="tool_called"):
    tool: str
    valid: bool
    successful: bool | None  # None if its result was never seen, or does not say
    role: str | None = None


class HostedToolUsed(_Event, frozen=True, kw_only=True, tag="hosted_tool_used"):
    """The provider ran a tool of its own, and bills it apart from tokens."""

    tool: str
    calls: Count


class CommandRan(_Event, frozen=True, kw_only=True, tag="command_ran"):
    """`stdin` and `output` name objects."""

    command: str
    stdin: str | None = None
    env: dict[str, str] = {}
    seconds_allowed: Amount | None = None
    launched: bool = False  # as the agent's program, which can reach the supervisor and the gateway
    fork: str | None = None
    status: int
    output: str | None = None
    seconds: Amount


class SolutionApplied(_Event, frozen=True, kw_only=True, tag="solution_applied"):
    path: str  # within the task's folder


class Forked(_Event, frozen=True, kw_only=True, tag="forked"):
    fork: str
    parent: str | None = None  # the fork that it is a copy of, if not of the workspace


class Merged(_Event, frozen=True, kw_only=True, tag="merged"):
    fork: str
    paths: tuple[str, ...]


class AgentCrashed(_Event, frozen=True, kw_only=True, tag="agent_crashed"):
    """Its program ended badly. What it left is still submitted."""

    detail: str


class PersonWorked(_Event, frozen=True, kw_only=True, tag="person_worked"):
    seconds: Amount  # by a clock, not assumed
    by: str | None = None


class Diverged(_Event, frozen=True, kw_only=True, tag="diverged"):
    """A replay went otherwise than its recording."""

    detail: str


class AgentWorked(_Event, frozen=True, kw_only=True, tag="agent_worked"):
    seconds: Amount  # on its own clock, in this round


class AgentStopped(_Event, frozen=True, kw_only=True, tag="agent_stopped"):
    stop: Stop
    detail: str


class Submitted(_Event, frozen=True, kw_only=True, tag="submitted"):
    claim: Claim | None


class Judged(_Event, frozen=True, kw_only=True, tag="judged"):
    passed: bool
    checks: tuple[CheckResult, ...]
    out_of_scope: tuple[str, ...] = ()
    runner_hooks: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    tests_changed: tuple[str, ...] = ()


class Intervened(_Event, frozen=True, kw_only=True, tag="intervened"):
    kind: InterventionKind
    avoidable: bool  # a hint, a repair, a denied action or a needless question
    request: str | None = None
    reply: str | None = None
    by: str | None = None  # a real person, whose time is measured apart; a script's minutes are assumed
    granted: bool | None = None  # of an approval
    required: bool = False  # an approval that the policy or a tool called for, not one that the agent asked for
    own_work: bool = False  # a repair that is the person's, not the reference


class Reviewed(_Event, frozen=True, kw_only=True, tag="reviewed"):
    """A supervisor looked at a trial that was held. Any help that followed is an intervention of its own."""

    reason: HoldReason
    mark: Count = 0  # which multiple of the policy's minutes or dollars it was
    act: Act
    words: str | None = None
    by: str | None = None


class Warned(_Event, frozen=True, kw_only=True, tag="warned"):
    kind: Literal["budget", "loop", "waiting"]
    detail: str


class Graded(_Event, frozen=True, kw_only=True, tag="graded"):
    """Something of medium or high risk, and what became of it."""

    subject: Subject
    text: str
    tool: str | None = None
    level: Level
    category: str
    score: float | None = None  # the classifier's
    result: Literal["audited", "approved", "denied", "rerouted", "refused"]


class Refused(_Event, frozen=True, kw_only=True, tag="refused"):
    by: Literal["policy", "model"]
    category: str


class TaskToolCalled(_Event, frozen=True, kw_only=True, tag="task_tool_called"):
    tool: str
    arguments: str  # as JSON
    permission: str | None = None  # None if the task has no such tool
    valid: bool  # named a tool, and fitted its input schema
    ran: bool  # reached the tool's own code
    error: str | None = None  # its code
    injected: bool = False  # the error is one of the task's seeded faults
    result: str | None = None  # the object that holds it
    launched: bool = False  # by a program, which a replay runs again


class RolledBack(_Event, frozen=True, kw_only=True, tag="rolled_back"):
    to: str | None  # the milestone whose checkpoint it was; None for the starting workspace


class Checkpointed(_Event, frozen=True, kw_only=True, tag="checkpointed"):
    name: str
    changed_bytes: Count


class MilestoneEnded(_Event, frozen=True, kw_only=True, tag="milestone_ended"):
    status: MilestoneStatus


class SandboxClosed(_Event, frozen=True, kw_only=True, tag="sandbox_closed"):
    seconds: Amount


class TrialPaused(_Event, frozen=True, kw_only=True, tag="trial_paused"):
    reason: str


class TrialResumed(_Event, frozen=True, kw_only=True, tag="trial_resumed"):
    resumed: datetime


class TrialEnded(_Event, frozen=True, kw_only=True, tag="trial_ended"):
    outcome: Outcome
    reason: str | None = None


class Sealed(_Event, frozen=True, kw_only=True, tag="sealed"):
    """A trial's last event, with the digests of all that its record rests on."""

    record: str
    plan: str
    files: dict[str, str]  # by their paths in the trial's folder


AgentEvent = ToolCalled | AgentCrashed | PersonWorked | Diverged  # those that an agent logs for itself

Event = (
    TrialStarted
    | MilestoneStarted
    | RoundStarted
    | StepTaken
    | ModelRequested
    | ModelDeclined
    | ModelCalled
    | BoundsWidened
    | CallRefused
    | ToolCalled
    | HostedToolUsed
    | CommandRan
    | SolutionApplied
    | Forked
    | Merged
    | AgentCrashed
    | PersonWorked
    | Diverged
    | AgentWorked
    | AgentStopped
    | Submitted
    | Judged
    | Intervened
    | Reviewed
    | Warned
    | Graded
    | Refused
    | TaskToolCalled
    | RolledBack
    | Checkpointed
    | MilestoneEnded
    | SandboxClosed
    | TrialPaused
    | TrialResumed
    | TrialEnded
    | Sealed
)


class LoggedEvent(Struct, frozen=True, kw_only=True):
    """One line of `events.jsonl`."""

    schema_version: Literal[1] = 1
    at: Amount  # seconds since the trial began
    event: Event
    previous: str | None = None  # the SHA-256 of the line before
    original: str | None = None  # the object that holds the event as it was, if a secret is masked here


class TranscriptEntry(Struct, frozen=True, kw_only=True):
    """One line of `transcript.jsonl`."""

    schema_version: Literal[1] = 1
    at: Amount
    role: Literal["system", "supervisor", "agent", "tool"]
    text: str
