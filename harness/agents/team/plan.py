"""A plan: subtasks, what each needs first, and the paths that each may change."""

import posixpath
from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter

import msgspec
from msgspec import Struct

from milepost.harness.agents.llm.role import InvalidCallError
from milepost.harness.gateway.apis.api import Json

EVERYTHING = "."


class Subtask(Struct, frozen=True, kw_only=True):
    id: str
    goal: str
    paths: tuple[str, ...]  # files, or folders with all below them
    needs: tuple[str, ...] = ()

    def owns(self, path: str) -> bool:
        return any(own in (EVERYTHING, path) or path.startswith(f"{own}/") for own in self.paths)

    def overlaps(self, other: "Subtask") -> bool:
        return any(map(self.owns, other.paths)) or any(map(other.owns, self.paths))


def read_plan(arguments: Json, merged: Collection[str]) -> list[Subtask]:
    """`merged` names this round's finished subtasks, which a new plan may build on."""
    plan: dict[str, Subtask] = {}
    for subtask in msgspec.convert(arguments["subtasks"], list[Subtask]):
        if subtask.id in plan or subtask.id in merged:
            raise InvalidCallError(f"the id '{subtask.id}' is taken. Give each subtask a new one.")
        plan[subtask.id] = msgspec.structs.replace(subtask, paths=tuple(map(plain_path, subtask.paths)))
    for subtask in plan.values():
        for need in subtask.needs:
            if need not in plan and need not in merged:
                raise InvalidCallError(f"'{subtask.id}' needs '{need}', which is neither in the plan nor merged.")
    try:
        TopologicalSorter({subtask.id: subtask.needs for subtask in plan.values()}).prepare()
    except CycleError as error:
        raise InvalidCallError(f"these subtasks wait for each other: {' > '.join(error.args[1])}.") from None
    return list(plan.values())


def plain_path(given: str) -> str:
    path = posixpath.normpath(given)
    if path.startswith("/") or ".." in given.split("/") or "*" in path:
        raise InvalidCallError(
            f"'{given}' must name a file or folder from the top of the workspace, with no * or '..'."
        )
    return path
