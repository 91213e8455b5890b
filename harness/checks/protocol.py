"""What a kind of check has to provide."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from milepost.harness.sandboxes.result import CommandResult
from milepost.harness.tasks.spec import CheckSpec


@dataclass(frozen=True)
class Finding:
    """What one run of a check showed. The agent may be told all but the score and figures."""

    passed: bool
    abnormal: str | None = None  # completes "the check …"
    feedback: str | None = None
    score: float | None = None
    figures: Mapping[str, float] = field(default_factory=dict)
    judged_by: str | None = None  # the model, where this is a model's opinion


def abnormal(how: str) -> Finding:
    return Finding(passed=False, abnormal=how)


class CheckKind(Protocol):
    keys: tuple[str, ...]  # of `task.toml`, that only this kind has; the first is required

    def argv(self, spec: CheckSpec) -> Sequence[str]: ...

    def read(self, spec: CheckSpec, result: CommandResult) -> Finding:
        """Called only if the command ended in time."""
