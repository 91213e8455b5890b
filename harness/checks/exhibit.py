"""What the checks are given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

from milepost.harness.sandboxes.sandbox import Sandbox
from milepost.harness.tasks.task import Milestone, Task
from milepost.records.workspaces.tree import TOOL_STATE, Tree, escaping_links, overlay, without


@dataclass(frozen=True)
class Exhibit:
    task: Task
    milestone: Milestone
    submitted: Tree
    checkpoints: Mapping[str, Tree]
    withheld: Sequence[str] = ()  # may be read as data, but are never laid in a sandbox
    live: Sandbox | None = None  # where the work was done, which a Harbor task's verifier must see

    @property
    def workspace(self) -> Tree:
        return without(self.submitted, [TOOL_STATE])

    @property
    def tool_state(self) -> Tree:
        folder = f"{TOOL_STATE}/"
        return {path.removeprefix(folder): entry for path, entry in self.submitted.items() if path.startswith(folder)}

    def checkpoint(self, milestone: str) -> Tree:
        return _safe(self.checkpoints[milestone])

    def given_trees(self) -> list[Tree]:
        """They depend on the task alone, so nothing that an agent slipped past an earlier milestone is among them."""
        return [_safe(tree) for tree in (self.task.workspace, *(each.reveal for each in self._reached))]

    def given_texts(self) -> list[str]:
        """What the agent was, or could have been, told so far."""
        reached = {None, *(each.id for each in self._reached)}
        rules = (*self.task.spec.answers, *self.task.spec.approvals)
        replies = [rule.reply for rule in rules if rule.milestone in reached]
        return [*replies, *(text for each in self._reached for text in (each.instruction, each.hint or ""))]

    def start_of(self, milestone: str) -> Tree:
        """The workspace as that milestone began, with all that the task has revealed since."""
        at = [each.id for each in self._reached].index(milestone)
        before = self.checkpoints[self._reached[at - 1].id] if at else self.task.workspace
        return _safe(reduce(overlay, (each.reveal for each in self._reached[at:]), before))

    @property
    def _reached(self) -> tuple[Milestone, ...]:
        return (*self.task.before(self.milestone), self.milestone)


def _safe(tree: Tree) -> Tree:
    return without(tree, [TOOL_STATE, *escaping_links(tree)])
