"""The team's memory. The facts are written down as they happen, and the recorder adds what they mean."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, field

from milepost.harness.agents.team.plan import Subtask
from milepost.harness.disk import Disk
from milepost.records.drafts import write_whole
from milepost.records.record import Claim

STATE_FILE = "team-state.json"


class Status(StrEnum):
    NOT_BEGUN = "not_begun"
    UNFINISHED = "unfinished"  # under way, or cut short by a limit or a pause
    MERGED = "merged"
    FAILED = "failed"


class HandOver(Struct, frozen=True, kw_only=True):
    done: bool
    notes: str
    artifacts: tuple[str, ...] = ()


class Review(Struct, frozen=True, kw_only=True):
    approved: bool
    findings: str


class Attempt(Struct, kw_only=True):
    hand_over: HandOver | None
    changed: list[str]
    discarded: list[str]  # changes outside its own paths
    review: Review | None = None


class Job(Struct, kw_only=True):
    """A subtask, and what became of it."""

    subtask: Subtask
    plan: int  # from 1 in each round
    status: Status = Status.NOT_BEGUN
    attempts: list[Attempt] = []
    problem: str | None = None


class RoundState(Struct, kw_only=True):
    milestone: str
    number: int
    message: str
    jobs: list[Job] = []
    claim: Claim | None = None

    @property
    def merged(self) -> dict[str, Job]:
        return {job.subtask.id: job for job in self.jobs if job.status is Status.MERGED}


class Notes(Struct, frozen=True, kw_only=True):
    summary: str = ""
    requirements: tuple[str, ...] = ()
    decisions: tuple[str, ...] = ()
    open_issues: tuple[str, ...] = ()


class Answer(Struct, frozen=True, kw_only=True):
    request: str
    reply: str


class State(Struct, kw_only=True):
    schema_version: Literal[1] = 1
    notes: Notes = field(default_factory=Notes)
    supervisor: list[Answer] = []
    rounds: list[RoundState] = []


class Memory:
    """Shown in the trial's folder as it changes. Threads may share one."""

    def __init__(self, folder: Path, disk: Disk) -> None:
        self._disk = disk
        self._path = folder / STATE_FILE
        self._lock = threading.Lock()
        self.state = State()

    @contextmanager
    def changing(self) -> Iterator[State]:
        with self._lock:
            yield self.state
            with self._disk.writing():
                write_whole(self._path, as_json(self.state))

    def text(self) -> str:
        with self._lock:
            return as_json(self.state)


def as_json(value: object) -> str:
    """A file's name need not be valid Unicode."""
    return json.dumps(msgspec.to_builtins(value), indent=1, ensure_ascii=False).encode(errors="replace").decode()
