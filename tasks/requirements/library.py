"""The features, and the points on which each could go either way. Their words are in data/features/."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from milepost.tasks.kit.templates import Templates

TEMPLATES = Templates(Path(__file__).resolve().parent / "data")

# Briefs arrive in this order, so each says how it meets those before it.
BASICS = ("part-months", "plan-changes", "seats", "usage", "tax", "coupons")
EXTRAS = ("trial", "pauses", "rollover", "uplift", "minimum", "outages", "exit-fee", "late-fees", "credit")

Rules = frozenset[str]
"""The points that take their second reading."""


@dataclass(frozen=True, eq=False)
class Point:
    id: str
    feature: str
    says: list[str]  # its two readings
    match: list[list[str]]
    asks: list[str]  # questions that must reach its answer
    silence: str | None = None  # whether a gap here is `plain` or `subtle`; None where silence means the first reading
    meets: str | None = None  # an earlier feature, without which it does not arise
    follows: str | None = None  # a point, under whose second reading it arises


@dataclass(frozen=True)
class Feature:
    id: str
    title: str
    brief: str
    points: tuple[Point, ...]


def features(ids: Sequence[str]) -> list[Feature]:
    """As they read in a task of just these."""
    found = []
    for number, name in enumerate(ids, start=1):
        table = tomllib.loads(TEMPLATES.render(f"features/{name}.toml.j2", {"has": ids[:number]}))
        points = (Point(key, name, **fields) for key, fields in table["points"].items())
        arising = tuple(point for point in points if point.meets in (None, *ids))
        found.append(Feature(name, table["title"], table["brief"], arising))
    return found
