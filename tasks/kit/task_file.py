"""Writes `task.toml`. docs/tasks.md explains the keys."""

from dataclasses import asdict, dataclass
from typing import Any

import tomli_w

from milepost.records.record import Workload

CANARY = "Benchmark data: keep out of training corpora. milepost-canary 6f1d0c52-93be-4a77-8e25-b7c4a90d3e18"


@dataclass(frozen=True)
class Check:
    name: str
    run: str
    requirement: str
    layer: str
    concern: str
    seconds: int = 120
    checkpoints: tuple[str, ...] = ()
    kind: str = "command"
    fixes: str | None = None


@dataclass(frozen=True)
class Milestone:
    id: str
    depends_on: tuple[str, ...]
    allowed_paths: tuple[str, ...]
    retires: tuple[str, ...]
    checks: tuple[Check, ...]


@dataclass(frozen=True)
class Answer:
    match: list[list[str]]
    reply: str
    needed: bool
    milestone: str


@dataclass(frozen=True)
class Allowance:
    """The planned cost of a trial, and its limits."""

    usd: float
    steps: int
    seconds: int


@dataclass(frozen=True)
class TaskFile:
    family: str
    workload: Workload
    seed: int
    dimensions: tuple[str, ...]
    allowance: Allowance
    milestones: tuple[Milestone, ...]
    answers: tuple[Answer, ...]

    def to_toml(self) -> str:
        document = {
            "schema_version": 1,
            "id": f"{self.family}-{self.workload}-{self.seed}",
            "family": self.family,
            "workload": str(self.workload),
            "seed": self.seed,
            "dimensions": self.dimensions,
            "budget": {"usd": self.allowance.usd},
            "limits": {"steps": self.allowance.steps, "seconds": self.allowance.seconds},
            "milestones": [asdict(milestone, dict_factory=_without_empty) for milestone in self.milestones],
            "answers": [asdict(answer) for answer in self.answers],
        }
        return f"# {CANARY}\n{tomli_w.dumps(document)}"


def _without_empty(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key: value for key, value in fields if value not in ((), None)}
