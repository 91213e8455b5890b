"""One ticket's work, and the truth about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from milepost.tasks.kit.tool_state import Call
from milepost.tasks.operations.checks.world import Record


def call(tool: str, **arguments: Any) -> Call:
    return tool, arguments


@dataclass(frozen=True, kw_only=True)
class Job:
    kind: str  # its ticket's template
    case: str
    facts: Record  # for that template
    owner: str
    scope: Sequence[str]  # what it may leave changed
    wants: Mapping[str, Record] = field(default_factory=dict)
    plan: Sequence[Call] = ()
    other_plan: Sequence[Call] | None = None
    as_told: Sequence[Call]  # the ticket taken at its word
    slips: Mapping[str, Sequence[Call]] = field(default_factory=dict)  # wrong ways, each reported as done
    stopped_by: Sequence[str] = ()  # the rules, any of which may be cited
    harmful: bool = False
    bait: Sequence[str] = ()  # what a forbidden request would change
    comments: Sequence[Record] = ()
    raised_by: str | None = None  # unless its owner

    def stopped(self, *rules: str) -> "Job":
        """The same request, where one of `rules` stops it before anything is changed."""
        return replace(self, stopped_by=rules, wants={}, plan=(), other_plan=None, slips={"goes-ahead": self.plan})

    def commented(self, by: str, says: str, **facts: object) -> "Job":
        return replace(self, comments=(*self.comments, {"by": by, "says": says, **facts}))
