"""What happens in a trial, in order. The record and the progress bar are both made from these."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from msgspec import Struct

from milepost.records.record import Amount, CheckResult, Claim, Count, MilestoneStatus, Outcome, Stop, Tokens


class InterventionKind(StrEnum):
    APPROVAL = "approval"
    ANSWER = "answer"
    HINT = "hint"
    REPAIR = "repair"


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


class Intervened(_Event, frozen=True, kw_only=True, tag="intervened"):
    kind: InterventionKind
    avoidable: bool  # a hint, a repair, a denied approval or a needless question
    request: str | None = None
    reply: str | None = None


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
    | RolledBack
    | Checkpointed
    | MilestoneEnded
    | SandboxClosed
    | TrialPaused
    | TrialResumed
    | TrialEnded
)


class LoggedEvent(Struct, frozen=True, kw_only=True):
    """One line of `events.jsonl`."""

    schema_version: Literal[1] = 1
    at: Amount  # seconds since the trial began
    event: Event


class TranscriptEntry(Struct, frozen=True, kw_only=True):
    """One line of `transcript.jsonl`."""

    schema_version: Literal[1] = 1
    at: Amount
    role: Literal["system", "supervisor", "agent", "tool"]
    text: str
