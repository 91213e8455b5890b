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


class StepTaken(_Event, frozen=True, kw_only=True, tag="step_taken"):
    pass


class ModelCalled(_Event, frozen=True, kw_only=True, tag="model_called"):
    model: str
    tokens: Tokens | None  # None where the provider sent no usage
    usd: Amount | None
    priced_as: str | None = None
    unknown_because: str | None = None
    seconds: Amount


class ToolCalled(_Event, frozen=True, kw_only=True, tag="tool_called"):
    tool: str
    valid: bool
    successful: bool


class AgentCrashed(_Event, frozen=True, kw_only=True, tag="agent_crashed"):
    """Its program ended badly. What it left is still submitted."""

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


class TrialEnded(_Event, frozen=True, kw_only=True, tag="trial_ended"):
    outcome: Outcome
    reason: str | None = None


AgentEvent = ModelCalled | ToolCalled | AgentCrashed  # those that an agent logs for itself

Event = (
    TrialStarted
    | MilestoneStarted
    | RoundStarted
    | StepTaken
    | ModelCalled
    | ToolCalled
    | AgentCrashed
    | AgentWorked
    | AgentStopped
    | Submitted
    | Judged
    | Intervened
    | RolledBack
    | Checkpointed
    | MilestoneEnded
    | SandboxClosed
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
