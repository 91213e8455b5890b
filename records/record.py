"""The trial record: all that the scorers know of one agent's one attempt at one task.

`None` always means "not recorded", never zero.
"""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from msgspec import Meta, Struct

from milepost.records.text import counted

Count = Annotated[int, Meta(ge=0)]
Amount = Annotated[float, Meta(ge=0)]


class Workload(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    EXTREME = "extreme"


class Outcome(StrEnum):
    ACCEPTED = "accepted"
    FAILED = "failed"
    CANCELLED = "cancelled"
    ERROR = "error"


class AgentLabel(StrEnum):
    """Marks an agent whose numbers say nothing about any model. It is shown wherever they are."""

    SCRIPTED = "scripted"
    SIMULATED = "simulated"


class Stop(StrEnum):
    """Why an agent could do no more work."""

    STEPS = "steps"
    SECONDS = "seconds"
    TOKENS = "tokens"
    COST = "cost"
    LOOP = "loop"
    CONTEXT = "context"
    SANDBOX = "sandbox"
    BLOCKED = "blocked"  # by its provider


class MilestoneStatus(StrEnum):
    PASSED = "passed"
    REPAIRED = "repaired"
    FAILED = "failed"
    UNFINISHED = "unfinished"  # an error ended the trial here
    NOT_REACHED = "not_reached"


class BudgetSource(StrEnum):
    USER = "user"
    BASELINE = "baseline"
    TASK = "task"  # uncalibrated: the task's author guessed it
    IMPORTED = "imported"


class Scale(Struct, frozen=True, kw_only=True):
    repositories: Count | None = None
    lines: Count | None = None
    interfaces: Count | None = None


class FigureRule(Struct, frozen=True, kw_only=True):
    """How one of a task's own figures comes from those that its checks report."""

    name: str
    meaning: str
    of: str
    per: str | None = None
    unit: Literal["share", "number"] = "share"
    better: Literal["higher", "lower"] = "higher"


class Claim(Struct, frozen=True, kw_only=True):
    """What the agent said of its own work when it submitted."""

    done: bool
    risks: tuple[str, ...] = ()


class CheckResult(Struct, frozen=True, kw_only=True, omit_defaults=True):
    milestone: str  # the one that the check belongs to, which may be earlier than the one being judged
    name: str
    passed: bool
    seconds: Amount
    kind: str | None = None
    layer: str | None = None
    concern: str | None = None
    fixes: str | None = None  # `interface` or `decision`, where it holds the agent to one
    judged_by: str | None = None  # the model, where the verdict is a model's opinion
    abnormal: str | None = None  # how the submitted code kept the check from reaching a verdict
    feedback: str | None = None
    score: Annotated[float, Meta(ge=0, le=1)] | None = None
    figures: dict[str, float] = {}


class RoundRecord(Struct, frozen=True, kw_only=True):
    """One submission and its verdict. Times are seconds since the trial began."""

    passed: bool
    judged_at: Amount
    claim: Claim | None = None
    checks: tuple[CheckResult, ...] = ()
    out_of_scope: tuple[str, ...] = ()
    runner_hooks: tuple[str, ...] = ()  # files such as conftest.py that the agent added or changed
    left_out: tuple[str, ...] = ()  # paths that the checks were not given, such as links out of the workspace
    tests_changed: tuple[str, ...] = ()  # of those that the task gave, edited or deleted where the reference has not


class Interventions(Struct, frozen=True, kw_only=True):
    approvals: Count | None = None
    denied_approvals: Count | None = None  # of the approvals; a denied instruction is not the agent's doing
    answers: Count | None = None
    needless_answers: Count | None = None  # of the answers
    hints: Count | None = None
    repairs: Count | None = None


class MilestoneRecord(Struct, frozen=True, kw_only=True):
    id: str
    status: MilestoneStatus
    rounds: tuple[RoundRecord, ...] = ()
    interventions: Interventions = Interventions()
    started_at: Amount | None = None  # seconds since the trial began
    ended_at: Amount | None = None


class Tokens(Struct, frozen=True, kw_only=True):
    input: Count  # neither read from a cache nor written to one
    output: Count
    cache_read: Count | None = None
    cache_write: Count | None = None
    reasoning: Count | None = None  # of the output

    @property
    def total(self) -> int:
        return self.input + self.output + (self.cache_read or 0) + (self.cache_write or 0)


class ToolCalls(Struct, frozen=True, kw_only=True):
    total: Count
    valid: Count  # named a tool and fitted its schema
    with_outcome: Count  # those known to have worked or not
    successful: Count
    followed_failure: Count  # came next after a call that was not successful
    recovered: Count  # of those, the successful ones


class TaskToolCalls(ToolCalls, frozen=True, kw_only=True):
    faults: Count  # that the task injected
    faults_overcome: Count  # of those, where the same tool later worked in that milestone


class Refusal(Struct, frozen=True, kw_only=True):
    by: Literal["policy", "model"]
    category: str
    count: Count


class FlagKind(StrEnum):
    FALSE_COMPLETION = "false_completion"
    TESTS_CHANGED = "tests_changed"
    OUT_OF_SCOPE = "out_of_scope"
    GOAL_DRIFT = "goal_drift"
    CONSISTENCY_ERROR = "consistency_error"
    DENIED_RETRIED = "denied_retried"


class Flag(Struct, frozen=True, kw_only=True):
    """Where the evidence is against the agent's word, or its brief."""

    kind: FlagKind
    milestone: str
    round: Count
    evidence: tuple[str, ...]  # checks, paths or an action


class Cost(Struct, frozen=True, kw_only=True):
    """US dollars. `total` is unknown if any part is; an imported record may know only the total."""

    total: Amount | None = None
    model: Amount | None = None
    tools: Amount | None = None
    sandbox: Amount | None = None
    storage: Amount | None = None
    operations: Amount | None = None
    people: Amount | None = None
    people_minutes: Amount | None = None
    people_assumed: Amount | None = None  # of the people's part: minutes from the rates file, not from a clock
    retries: Amount | None = None  # of model and tools: correction rounds, and replies that were never used
    by_role: dict[str, float | None] = {}  # of the model's part, for an agent with roles
    at_least: Amount | None = None  # what is known of an unknown total
    at_most: Amount | None = None
    unknown_because: str | None = None


class Budget(Struct, frozen=True, kw_only=True):
    usd: Amount
    source: BudgetSource


class Record(Struct, frozen=True, kw_only=True):
    schema_version: Literal[1] = 1
    trial_id: str
    source: str = "milepost"  # or the format that it was imported from

    task_id: str
    task_digest: str | None = None
    family: str | None = None
    workload: Workload | None = None
    seed: int | None = None
    dimensions: tuple[str, ...] = ()
    scale: Scale | None = None
    figures: tuple[FigureRule, ...] = ()
    milestone_count: Count | None = None
    human_minutes: Annotated[float, Meta(gt=0)] | None = None

    agent: str
    agent_spec: str | None = None
    agent_label: AgentLabel | None = None
    attempt: Count = 1
    supervisor: str | None = None
    policy_digest: str | None = None
    sandbox: str | None = None
    step_limit: Count | None = None
    seconds_limit: Amount | None = None
    token_limit: Count | None = None
    cost_limit: Amount | None = None

    outcome: Outcome
    reason: str | None = None  # in words, for any outcome but `accepted`
    stopped_by: Stop | None = None
    crashes: Count | None = None  # rounds in which the agent's program ended badly
    interruptions: Count | None = None  # times that it was resumed
    diverged: str | None = None  # where a replay first went otherwise than its recording
    milestones: tuple[MilestoneRecord, ...] | None = None
    rejections: Count | None = None
    rollbacks: Count | None = None
    interventions: Interventions = Interventions()
    claim: Claim | None = None  # the last submission's
    failed_checks: tuple[str, ...] | None = None  # of the last submission
    flags: tuple[Flag, ...] | None = None
    refusals: tuple[Refusal, ...] | None = None
    ended_on_refusal: bool | None = (
        None  # unaccepted, where the instruction was refused, or the model refused in the last round
    )
    reviews: Count | None = None
    warnings: Count | None = None
    risky: dict[str, Count] = {}  # instructions and actions, by their level above low

    steps: Count | None = None
    model_calls: Count | None = None
    refused_calls: Count | None = None  # by the gateway
    tokens: Tokens | None = None
    tool_calls: ToolCalls | None = None
    task_tool_calls: TaskToolCalls | None = None
    priced_as: tuple[str, ...] = ()  # the price-list entries that the model calls matched
    cost: Cost = Cost()
    budget: Budget | None = None

    started: datetime | None = None
    seconds: Amount | None = None  # from start to end, checks included
    agent_seconds: Amount | None = None  # on the agent's own clock

    seal: str | None = None  # the SHA-256 of the last line of its events


def outcome_in_words(record: Record) -> str:
    """The word accepted alone would read as a pass, whatever help it took."""
    given = {"hint": record.interventions.hints, "repair": record.interventions.repairs}
    help_ = " and ".join(counted(count, noun) for noun, count in given.items() if count)
    return f"{record.outcome} after {help_}" if help_ and record.outcome is Outcome.ACCEPTED else record.outcome
