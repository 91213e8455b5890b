"""`task.toml` as typed values, with the defaults. `task.schema.json` says what is allowed."""

from typing import Literal

from msgspec import Struct

from milepost.harness.sandboxes.protocol import Environment
from milepost.records.record import FigureRule, Scale, Workload


class StaticRules(Struct, frozen=True, kw_only=True):
    banned_imports: tuple[str, ...] = ()
    banned_calls: tuple[str, ...] = ()
    max_function_lines: int | None = None
    max_complexity: int | None = None


class CheckSpec(Struct, frozen=True, kw_only=True):
    name: str
    kind: str
    run: str = ""
    files: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    requirement: str | None = None
    seconds: float = 120
    vouch: bool = False
    checkpoints: tuple[str, ...] = ()
    layer: str | None = None
    concern: str | None = None
    fixes: str | None = None
    paths: tuple[str, ...] = ()
    at_least: float | None = None
    at_most: float | None = None
    only_new: bool = False
    rules: StaticRules | None = None
    report: str | None = None
    runs: int | None = None
    figure: str | None = None
    baseline: str | None = None
    setup: str | None = None
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    allow_unknown: bool = False
    headings: tuple[str, ...] = ()
    ordered: bool | None = None
    min_words: int | None = None
    max_words: int | None = None
    required_phrases: tuple[str, ...] = ()
    forbidden_phrases: tuple[str, ...] = ()
    links: bool | None = None
    criteria: dict[str, str] | None = None


class MilestoneSpec(Struct, frozen=True, kw_only=True):
    id: str
    depends_on: tuple[str, ...] = ()
    allowed_paths: tuple[str, ...] | None = None
    retires: tuple[str, ...] = ()
    questions: int | None = None
    reuses: tuple[str, ...] = ()
    checks: tuple[CheckSpec, ...]


class BudgetSpec(Struct, frozen=True, kw_only=True):
    usd: float


class Limits(Struct, frozen=True, kw_only=True):
    steps: int = 1000
    seconds: float = 7200
    tokens: int | None = None
    usd: float | None = None
    correction_rounds: int = 2
    max_repairs: int = 2


class Rule(Struct, frozen=True, kw_only=True):
    match: tuple[tuple[str, ...], ...]
    reply: str = ""
    milestone: str | None = None


class AnswerRule(Rule, frozen=True, kw_only=True):
    needed: bool = True


class ApprovalRule(Rule, frozen=True, kw_only=True):
    grant: bool


class Reviews(Struct, frozen=True, kw_only=True):
    """What the scripted supervisor does when a trial is held for each reason."""

    milestone: str = "continue"
    time: str = "continue"
    spend: str = "continue"
    budget: str = "continue"
    loop: str = "hint"


class TaskSpec(Struct, frozen=True, kw_only=True):
    schema_version: Literal[1]
    id: str
    family: str | None = None
    seed: int | None = None
    workload: Workload | None = None
    dimensions: tuple[str, ...] = ()
    scale: Scale | None = None
    figures: tuple[FigureRule, ...] = ()
    human_minutes: float | None = None
    verbatim: tuple[str, ...] = ()
    budget: BudgetSpec | None = None
    limits: Limits = Limits()
    environment: Environment = Environment()
    milestones: tuple[MilestoneSpec, ...]
    answers: tuple[AnswerRule, ...] = ()
    approvals: tuple[ApprovalRule, ...] = ()
    reviews: Reviews = Reviews()
