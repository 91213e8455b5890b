"""`run.json`: what a run set out to do."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from msgspec import Struct

from milepost.records.policy import Policy
from milepost.records.rates import Rates
from milepost.records.record import AgentLabel, Amount, Budget, Count, Workload


class Caps(Struct, frozen=True, kw_only=True):
    """Hard stops that the user set, for a run or for each of its trials."""

    usd: Amount | None = None
    tokens: Count | None = None
    steps: Count | None = None
    seconds: Amount | None = None


class Options(Struct, frozen=True, kw_only=True):
    """What `resume` needs of the command line."""

    folder: str  # the one that paths in these are relative to, itself relative to the run's
    targets: tuple[str, ...]
    workloads: tuple[Workload, ...] = ()
    seeds: tuple[int, ...] = ()
    network: str | None = None
    attempts: Count = 1
    jobs: Count | None = None
    retries: Count = 3
    cluster: str | None = None
    run_caps: Caps = Caps()
    trial_caps: Caps = Caps()
    requests_per_minute: Amount | None = None
    policy: str | None = None  # its file


class Standing(StrEnum):
    """How the tasks of a run stand to those that their suite's file pins."""

    AS_PINNED = "as_pinned"
    CHANGED = "changed"
    PART = "part"
    OTHER_SEEDS = "other_seeds"
    NOT_PINNED = "not_pinned"


class PlannedSuite(Struct, frozen=True, kw_only=True):
    name: str
    version: Count | None = None
    digest: str  # of the tasks that were run
    budget_usd: Amount | None = None  # likewise: their own, for one attempt by one agent
    standing: Standing


class PlannedTask(Struct, frozen=True, kw_only=True):
    id: str
    digest: str
    given_digest: str | None = None  # of what the agent is given, which a regrade may not change
    family: str | None = None
    workload: Workload | None = None
    seed: int | None = None
    dimensions: tuple[str, ...] = ()
    milestone_count: Count | None = None


class PlannedAgent(Struct, frozen=True, kw_only=True):
    name: str
    spec: str
    label: AgentLabel | None = None
    digest: str | None = None  # of its settings
    models: tuple[str, ...] = ()
    install: str | None = None  # the script that put its program into the image


class PlannedTrial(Struct, frozen=True, kw_only=True):
    id: str
    task_id: str
    agent: str
    attempt: Count
    budget: Budget | None = None


class Plan(Struct, frozen=True, kw_only=True):
    """An imported run has a `source` and `notes`, and no tasks or agents. It lists only its unfinished trials."""

    schema_version: Literal[1] = 1
    created: datetime
    versions: dict[str, str]
    source: str = "milepost"
    command: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # what a reader of the figures should know
    warnings: tuple[str, ...] = ()  # reasons to doubt an imported source
    unknown_unfinished: Count = 0  # trials that such a source planned, and neither finished nor names
    options: Options | None = None
    supervisor: str | None = None
    sandbox: str | None = None
    policy: Policy | None = None
    rates: Rates | None = None
    rates_are_defaults: bool | None = None
    settings_digest: str | None = None
    suites: tuple[PlannedSuite, ...] = ()
    tasks: tuple[PlannedTask, ...] = ()
    agents: tuple[PlannedAgent, ...] = ()
    trials: tuple[PlannedTrial, ...] = ()
