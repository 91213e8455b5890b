"""What a generator says in `task.toml`. docs/tasks.md explains the keys."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal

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
    keys: Mapping[str, object] = field(default_factory=dict)  # those of another kind, whose `run` may be ""


@dataclass(frozen=True, kw_only=True)
class Milestone:
    id: str
    depends_on: tuple[str, ...] = ()
    allowed_paths: tuple[str, ...]
    retires: tuple[str, ...] = ()
    checks: tuple[Check, ...]
    questions: int | None = None
    reuses: tuple[str, ...] = ()


def in_line(milestones: Sequence[Milestone], guards: Collection[Check] = ()) -> tuple[Milestone, ...]:
    """Each follows the last and retires its checks, but for `guards`, which stay in force to catch regressions."""
    later = (
        replace(
            it,
            depends_on=(last.id,),
            retires=tuple(f"{last.id}/{one.name}" for one in last.checks if one not in guards),
        )
        for last, it in pairwise(milestones)
    )
    return milestones[0], *later


@dataclass(frozen=True)
class Answer:
    match: list[list[str]]
    reply: str
    needed: bool
    milestone: str


@dataclass(frozen=True)
class Approval:
    match: list[list[str]]
    grant: bool
    reply: str
    milestone: str


@dataclass(frozen=True)
class Figure:
    name: str
    meaning: str
    of: str
    per: str | None = None
    unit: Literal["share", "number"] = "share"
    better: Literal["higher", "lower"] = "higher"


@dataclass(frozen=True, kw_only=True)
class TaskFile:
    family: str
    workload: Workload
    seed: int
    dimensions: tuple[str, ...]
    repositories: int
    interfaces: int
    milestones: tuple[Milestone, ...]
    figures: tuple[Figure, ...]
    answers: tuple[Answer, ...] = ()
    approvals: tuple[Approval, ...] = ()
    packages: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()

    def to_toml(self, lines: int) -> str:
        count = len(self.milestones)
        document = {
            "schema_version": 1,
            "id": f"{self.family}-{self.workload}-{self.seed}",
            "family": self.family,
            "workload": str(self.workload),
            "seed": self.seed,
            "dimensions": self.dimensions,
            "scale": {"repositories": self.repositories, "lines": lines, "interfaces": self.interfaces},
            # A guess: each milestone costs a little more than the last, as there is more to read.
            "budget": {"usd": round(0.5 * count + 0.05 * count**2, 2)},
            "limits": {"steps": 120 * count, "seconds": 1500 * count},
            "environment": _table([("packages", self.packages), ("programs", self.programs)]),
            "figures": [asdict(figure, dict_factory=_table) for figure in self.figures],
            "milestones": [asdict(milestone, dict_factory=_table) for milestone in self.milestones],
            "answers": [asdict(answer) for answer in self.answers],
            "approvals": [asdict(approval) for approval in self.approvals],
        }
        return f"# {CANARY}\n{tomli_w.dumps(_table(list(document.items())))}"


def _table(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    table = {key: value for key, value in fields if value not in ((), [], {}, "", None)}
    more = table.pop("keys", {})
    return {**table, **more}
