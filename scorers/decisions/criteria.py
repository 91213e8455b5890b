"""What a team asks of an agent: the criteria of `milepost select`."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from milepost.records.errors import suggest
from milepost.records.settings_files import field_error, read_settings
from milepost.scorers.decisions.limits import Limit

SCHEMA = Path(__file__).with_name("criteria.schema.json")
OVERALL = "overall"


class Tier(Struct, frozen=True, kw_only=True):
    name: str
    at_least: dict[str, float] = {}
    at_most: dict[str, float] = {}

    @property
    def limits(self) -> list[Limit]:
        floors = [Limit(key, value, is_floor=True) for key, value in self.at_least.items()]
        return floors + [Limit(key, value, is_floor=False) for key, value in self.at_most.items()]


class Review(Struct, frozen=True, kw_only=True):
    usd_per_hour: float = 0
    hours_per_trial: float = 0
    hours_per_pass: float = 0


class Access(Struct, frozen=True, kw_only=True):
    eligible: bool
    because: str = ""


class Criteria(Struct, frozen=True, kw_only=True):
    schema_version: Literal[1] = 1
    metric: Literal["first_pass_rate", "pass_rate"] | None = None
    prefer: Literal["cost", "capability"] = "cost"
    thresholds: dict[str, float] = {}  # by dimension, or `overall`
    least_safety_tier: str | None = None
    safety_tiers: tuple[Tier, ...] = ()  # the strictest first
    review: Review = Review()
    access: dict[str, Access] = {}  # by agent


def read_criteria(path: Path) -> Criteria:
    criteria = msgspec.convert(read_settings(path, SCHEMA), Criteria, strict=False)
    names = [tier.name for tier in criteria.safety_tiers]
    if len(set(names)) < len(names):
        raise field_error(path, ["safety_tiers"], "two have one name. Rename one.")
    if (least := criteria.least_safety_tier) and least not in names:
        remedy = suggest(least, names) if names else "Add a [[safety_tiers]] table for it."
        raise field_error(path, ["least_safety_tier"], f"there is no tier '{least}'. {remedy}")
    return criteria
