"""Each member's prompt and tools, and how its last call is read."""

from collections.abc import Callable, Collection
from functools import partial

import msgspec

from milepost.harness.agents.llm.role import InvalidCallError, Outcome, Role, read_claim
from milepost.harness.agents.team.plan import Subtask, plain_path, read_plan
from milepost.harness.agents.team.prompts import prompt, tools
from milepost.harness.agents.team.state import HandOver, Notes, Review
from milepost.harness.gateway.apis.api import Json
from milepost.harness.tools.contract import Permission
from milepost.records.record import Claim

_LOOK = ("bash", "read_file")
_EDIT = ("write_file", "edit_file")
_ASK = ("ask", "request_approval")


def planner(merged: Collection[str]) -> Role[list[Subtask]]:
    return _member("planner", (*_LOOK, *_ASK, "plan"), partial(read_plan, merged=merged))


def executor(subtask: Subtask) -> Role[HandOver]:
    def read(arguments: Json) -> HandOver:
        hand_over = msgspec.convert(arguments, HandOver)
        for artifact in hand_over.artifacts:
            if not subtask.owns(plain_path(artifact)):
                raise InvalidCallError(f"'{artifact}' is outside your paths, so nobody will get it.")
        return hand_over

    return _member("executor", (*_LOOK, *_EDIT, *_ASK, "hand_over"), read)


def reviewer() -> Role[Review]:
    return _member("reviewer", (*_LOOK, "review"), lambda arguments: msgspec.convert(arguments, Review))


def recorder() -> Role[Notes]:
    return Role("recorder", prompt("recorder"), tools("record"), "record", lambda given: msgspec.convert(given, Notes))


def integrator() -> Role[Claim]:
    return _member("integrator", (*_LOOK, *_EDIT, *_ASK, "submit"), read_claim)


def _member(name: str, tool_names: tuple[str, ...], read: Callable[[Json], Outcome]) -> Role[Outcome]:
    """The tools' state has no copies, so a member whose edits would be thrown away may only read it."""
    permissions = tuple(Permission) if _EDIT[0] in tool_names else (Permission.READ_ONLY,)
    system = f"{prompt('team')}\n\n{prompt(name)}"
    return Role(name, system, tools(*tool_names), tool_names[-1], read, permissions=permissions)
