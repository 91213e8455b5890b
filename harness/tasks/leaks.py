"""Looks for a task's hidden material in what its agent can see."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from milepost import tasks as families
from milepost.harness.sandboxes.sandbox import Command, Sandbox
from milepost.harness.tasks.reference import Reference
from milepost.harness.tasks.task import Milestone, Task
from milepost.harness.tools.state import work_in
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import Kind, Tree, changed_paths

SHORTEST_TELLING_TEXT = 20  # characters; anything shorter may be there by chance
LONGEST_SEARCHED_FILE = 8 * 1024**2
PROBE_SECONDS = 60


def leaks_in_files(task: Task, reference: Reference, store: Store) -> Iterator[str]:
    """Compares each hidden text with everything handed out before it is due, whatever the spacing."""
    given = _texts(work_in(task.workspace), "workspace", store)
    built: dict[str, str] = {}  # earlier solutions, which a repair hands over
    never: dict[str, str] = {}
    for milestone in task.milestones:
        home = f"milestones/{milestone.id}"
        instruction = {f"{home}/instruction.md": _squeezed(milestone.instruction)}
        yield from _found(instruction, given | built)
        given |= instruction | _texts(milestone.reveal, f"{home}/reveal", store)
        start, solved = work_in(reference.start(milestone)), work_in(reference.workspace(milestone))
        work = {path: solved[path] for path in changed_paths(start, solved) if path in solved}
        # Moving or copying a file that is already there may be the very job.
        moved = {entry.content for path, entry in start.items() if start[path] != solved.get(path)}
        solution = _texts(
            {path: one for path, one in work.items() if one.content not in moved}, f"{home}/solution", store
        )
        reused = {f"{home}/solution/{path}" for path in milestone.reuses}
        yield from _found({name: text for name, text in solution.items() if name not in reused}, given)
        built |= solution
        never |= _texts(_named_check_files(milestone), f"{home}/checks", store)
        never |= _texts(_named_tool_files(milestone), "tools", store)
        never |= {f"{home}/hint.md": _squeezed(milestone.hint or "")}
    yield from _found(never, given | built)
    if task.spec.seed is not None:
        yield from (f"the seed is in {name}" for name, text in (given | built).items() if _tells_seed(task, text))


def copies_in(first: Tree, before: Tree, after: Tree, store: Store) -> list[str]:
    """The files of a change whose whole text is in the starting workspace, as after a cut or a revert."""
    written = _texts({path: after[path] for path in changed_paths(before, after) if path in after}, "", store)
    given = _texts(first, "", store).values()
    telling = {name: text for name, text in written.items() if len(text) >= SHORTEST_TELLING_TEXT}
    return [name[1:] for name, text in telling.items() if any(text in other for other in given)]


def leaks_in_sandbox(task: Task, sandbox: Sandbox) -> Iterator[str]:
    hidden = {
        "the task's folder": task.folder.resolve() / "task.toml",
        "the generators": Path(families.__file__).resolve(),
    }
    for what, path in hidden.items():
        if sandbox.run(Command(["sh", "-c", f"test -e {shlex.quote(str(path))}"], PROBE_SECONDS)).status == 0:
            yield f"{what} can be seen from the sandbox, at {path.parent}"
    surroundings = sandbox.run(Command(["sh", "-c", "env; cat /proc/mounts /proc/*/cmdline"], PROBE_SECONDS)).output
    if task.spec.seed is not None and _tells_seed(task, surroundings):
        yield "the seed is in the sandbox's environment, mounts or processes"


def _named_check_files(milestone: Milestone) -> Tree:
    """Other files beside them, such as an interface, may fairly be shared with the agent."""
    return {
        path: entry
        for check in milestone.checks
        if check.milestone == milestone.id
        for path, entry in check.files.items()
        if path in check.spec.files or f"/{path}" in check.spec.run
    }


def _named_tool_files(milestone: Milestone) -> Tree:
    return {path: entry for tool in milestone.tools for path, entry in tool.files.items() if f"/{path}" in tool.run}


def _tells_seed(task: Task, text: str) -> bool:
    seed = str(task.spec.seed)
    label = "" if len(seed) >= 6 else r"seed\W{0,4}"  # a short number means nothing by itself
    return (seed in task.id and task.id in text) or bool(re.search(rf"{label}\b{seed}\b", text, re.IGNORECASE))


def _texts(tree: Tree, prefix: str, store: Store) -> dict[str, str]:
    return {
        f"{prefix}/{path}": _squeezed(store.read(entry.content).decode(errors="replace"))
        for path, entry in tree.items()
        if entry.kind is Kind.FILE and entry.size <= LONGEST_SEARCHED_FILE
    }


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _found(hidden: dict[str, str], visible: dict[str, str]) -> Iterator[str]:
    for name, secret in hidden.items():
        if len(secret) >= SHORTEST_TELLING_TEXT:
            yield from (f"{name} can be read in {place}" for place, text in visible.items() if secret in text)
