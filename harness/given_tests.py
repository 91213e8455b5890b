"""Finds the tests that a task gave its agent, and that the agent then edited or deleted."""

import re

from milepost.harness.tasks.reference import Reference
from milepost.harness.tasks.task import Milestone, Task
from milepost.records.workspaces.tree import TOOL_STATE, Kind, Tree

_TEST = re.compile(r"(^|/)(tests?|__tests__|spec)/|(^|/)test_[^/]*$|[_.](test|spec)\.\w+$|Tests?\.(java|kt|cs)$")


def changed_tests(task: Task, reference: Reference, milestone: Milestone, start: Tree, workspace: Tree) -> list[str]:
    """Where the reference changes a test too, the task calls for it. Adding a test is no change."""
    trees = (task.workspace, *(each.reveal for each in (*task.before(milestone), milestone)))
    given = {path: entry for tree in trees for path, entry in tree.items() if entry.kind is Kind.FILE}
    changed = [
        path
        for path, entry in given.items()
        if _TEST.search(path)
        and not path.startswith(TOOL_STATE)
        and _content(workspace, path) not in (entry.content, _content(start, path))
    ]
    return sorted(path for path in changed if _content(reference.workspace(milestone), path) == given[path].content)


def _content(tree: Tree, path: str) -> str | None:
    return tree[path].content if path in tree else None
