"""What passes between a worker and the coordinator, through queues on the scheduler. Neither listens for the other."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from milepost.harness.limits.run_limits import Pause

BEAT_SECONDS = 10
SILENCE_SECONDS = 90  # after which each takes the other for lost
CHUNK_BYTES = 4 * 1024**2


def versions() -> str:
    """Those that must agree, since code is sent from one to the other."""
    return f"Milepost {version('milepost')} on Python 3.{sys.version_info.minor}"


@dataclass(frozen=True)
class Caller:
    errand: str
    worker: str
    queue: str  # for replies. It is new each time that Dask starts the errand
    versions: str


@dataclass(frozen=True)
class Call:
    caller: Caller
    method: Callable[..., Any] | None = None  # of the desk. None only shows that the worker lives
    arguments: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Reply:
    value: Any


@dataclass(frozen=True)
class Notice:
    """How the run stands."""

    pause: Pause | None = None
    cuts_off_calls: bool = False


@dataclass(frozen=True)
class Dismissal:
    """The coordinator takes nothing more from this caller."""
