"""What a loop is for: its prompt, its tools, and the call that ends it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from milepost.harness.agents.llm.prompts import prompt, tool_schemas
from milepost.harness.gateway.apis.api import Json
from milepost.harness.tools.contract import Permission
from milepost.records.record import Claim

Outcome = TypeVar("Outcome", covariant=True)


class InvalidCallError(Exception):
    """Its message is for the model, which may try again."""


@dataclass(frozen=True)
class Role(Generic[Outcome]):
    name: str | None  # as its calls are booked
    system: str
    tools: Sequence[Json]
    ends_with: str  # one of the tools
    read: Callable[[Json], Outcome]  # that tool's arguments, which fit its schema; may raise `InvalidCallError`
    max_replies: int | None = None  # in one round
    permissions: tuple[Permission, ...] = ()  # of the task's tools that it is given


def read_claim(arguments: Json) -> Claim:
    return Claim(done=arguments["done"], risks=tuple(arguments.get("risks", ())))


def lone_engineer() -> Role[Claim]:
    return Role(None, prompt("system"), tool_schemas(), "submit", read_claim, permissions=tuple(Permission))
