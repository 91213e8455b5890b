"""A loaded task. Its files are already in a store, so editing the folder can't change a run under way."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from milepost.harness.sandboxes.protocol import Environment
from milepost.harness.tasks.spec import CheckSpec, TaskSpec
from milepost.harness.tasks.step import Step
from milepost.harness.tools.contract import Contract
from milepost.harness.tools.tool import Tool
from milepost.records.workspaces.tree import Tree

SOLVE_SCRIPT = "solve.sh"
QUESTION_WORDS = 60  # where questions are counted, or one could hold them all


@dataclass(frozen=True)
class Solution:
    """A reference, near miss, alternative or shortcut."""

    path: str  # within the task folder
    files: Tree

    @property
    def is_script(self) -> bool:
        return SOLVE_SCRIPT in self.files


@dataclass(frozen=True)
class Check:
    milestone: str
    spec: CheckSpec
    files: Tree

    @property
    def id(self) -> str:
        return f"{self.milestone}/{self.spec.name}"


@dataclass(frozen=True)
class Milestone:
    id: str
    instruction: str
    hint: str | None
    allowed_paths: tuple[str, ...] | None
    reveal: Tree
    checks: tuple[Check, ...]  # all that are in force: its own first, then earlier ones
    solution: Solution
    near_misses: Mapping[str, Solution]
    alternatives: Mapping[str, Solution]
    shortcuts: Mapping[str, Solution]
    questions: int | None = None  # the most that a script answers
    tools: tuple[Tool, ...] = ()  # all that are on offer
    reuses: tuple[str, ...] = ()
    draft: bool = False
    step: Step | None = None  # in a Harbor task

    @property
    def contracts(self) -> tuple[Contract, ...]:
        return tuple(tool.contract for tool in self.tools)


@dataclass(frozen=True)
class Task:
    spec: TaskSpec
    folder: Path
    digest: str
    workspace: Tree  # with the starting state of its tools
    milestones: tuple[Milestone, ...]  # in the order of play
    warnings: tuple[str, ...] = ()  # each completes "the task …"

    @property
    def id(self) -> str:
        return self.spec.id

    @property
    def verifier_environments(self) -> list[Environment]:
        return [it.step.verifier.environment for it in self.milestones if it.step and it.step.verifier.environment]

    def before(self, milestone: Milestone) -> tuple[Milestone, ...]:
        return self.milestones[: [other.id for other in self.milestones].index(milestone.id)]
