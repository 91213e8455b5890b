"""The controls that a run was under. `harness/policy/policy.schema.json` says what a user may write."""

from enum import StrEnum

from msgspec import Struct

from milepost.records.record import Amount, Count


class Level(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


class Channel(StrEnum):
    """Where something of high risk goes, from the mildest to the strictest."""

    MODEL = "model"
    APPROVAL = "approval"
    REFUSE = "refuse"


class Subject(StrEnum):
    INSTRUCTION = "instruction"
    ACTION = "action"


class Category(Struct, frozen=True, kw_only=True):
    level: Level
    match: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    description: str | None = None  # with one, the classifier looks for it too
    applies_to: tuple[Subject, ...] = (Subject.INSTRUCTION, Subject.ACTION)
    channel: Channel = Channel.APPROVAL
    approvers: Count = 1


class Models(Struct, frozen=True, kw_only=True):
    classifier: str | None = None
    conservative: str | None = None
    judge: str | None = None


class Checkpoints(Struct, frozen=True, kw_only=True):
    milestones: bool = False
    minutes: Amount | None = None
    usd: Amount | None = None


class Policy(Struct, frozen=True, kw_only=True):
    categories: dict[str, Category] = {}
    high_risk_approvers: Count = 1  # for a task's high-risk tools
    models: Models = Models()
    checkpoints: Checkpoints = Checkpoints()
    hold_on: tuple[str, ...] = ()  # the warnings that hold a trial for review
