"""What may follow the team's model, besides the `llm` agent's settings."""

from typing import Annotated

from msgspec import Meta

from milepost.harness.agents.llm.settings import Settings
from milepost.harness.gateway.access import Positive

ROLES = ("planner", "executor", "reviewer", "recorder", "integrator")
_Times = Annotated[int, Meta(ge=0, le=100)]


class TeamSettings(Settings, frozen=True, kw_only=True):
    planner: str | None = None
    executor: str | None = None
    reviewer: str | None = None
    recorder: str | None = None
    integrator: str | None = None
    parallel: Annotated[int, Meta(ge=1, le=20)] = 4
    reworks: _Times = 1
    replans: _Times = 1
    max_replies: Positive = 50
