"""`run.json`: what a run set out to do."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from milepost.records.rates import Rates
from milepost.records.record import AgentLabel, Count, Workload


class PlannedTask(Struct, frozen=True, kw_only=True):
    id: str
    digest: str
    family: str | None = None
    workload: Workload | None = None
    seed: int | None = None
    dimensions: tuple[str, ...] = ()
    milestone_count: Count | None = None


class PlannedAgent(Struct, frozen=True, kw_only=True):
    name: str
    spec: str
    label: AgentLabel | None = None


class PlannedTrial(Struct, frozen=True, kw_only=True):
    id: str
    task_id: str
    agent: str
    attempt: Count


class Plan(Struct, frozen=True, kw_only=True):
    """An imported run has a `source` and `notes`, and no tasks, agents or trials: its records are all there is."""

    schema_version: Literal[1] = 1
    created: datetime
    versions: dict[str, str]
    source: str = "milepost"
    command: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # what a reader of the figures should know
    supervisor: str | None = None
    sandbox: str | None = None
    rates: Rates | None = None
    rates_are_defaults: bool | None = None
    settings_digest: str | None = None
    tasks: tuple[PlannedTask, ...] = ()
    agents: tuple[PlannedAgent, ...] = ()
    trials: tuple[PlannedTrial, ...] = ()
