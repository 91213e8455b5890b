"""What the scorers hand back."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

Key = str | int | float | None


class Unit(Enum):
    SHARE = auto()
    CHANGE = auto()  # a signed share, as of a budget
    USD = auto()
    SECONDS = auto()
    NUMBER = auto()
    COUNT = auto()


class Population(StrEnum):
    """What an interval generalises to."""

    ATTEMPTS = "attempts"
    TASKS = "tasks"
    FAMILIES = "families"


@dataclass(frozen=True, slots=True)
class Figure:
    """A number with its 95% interval, or the reason that there is none."""

    unit: Unit
    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None
    unknown_trials: int = 0  # trials that lack what the figure needs; beside a value, they make it partial
    bounds: tuple[float, float] | None = None  # with every missing trial counted as no, and as yes
    extrapolated: bool = False

    @property
    def partial(self) -> bool:
        return self.value is not None and self.unknown_trials > 0


@dataclass(frozen=True)
class Counts:
    trials: int  # finished ones, errors included
    errors: int
    unfinished: int
    tasks: int  # with a finished trial
    scored_tasks: int
    accepted: int
    failed: int
    cancelled: int


@dataclass(frozen=True)
class Group:
    keys: Mapping[str, Key]
    label: str | None  # set wherever a scripted or simulated agent contributes
    counts: Counts
    population: Population
    metrics: Mapping[str, Figure]
    points: tuple["Group", ...] = ()  # what a fitted curve was fitted to
