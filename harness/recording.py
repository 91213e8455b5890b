"""A trial on disk, round by round, for a replay or a regrade."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from milepost.records import events as e
from milepost.records.errors import InputError
from milepost.records.events import InterventionKind, LoggedEvent
from milepost.records.history import events_of, in_force
from milepost.records.run_folder import CHECKPOINTS, OBJECTS, read_events
from milepost.records.workspaces.checkpoints import read_history, tree_at
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import Kind, Tree

Wanted = TypeVar("Wanted")


@dataclass
class RecordedRound:
    """From its start, or its milestone's, to the start of the next."""

    milestone: str
    number: int
    lines: list[LoggedEvent] = field(default_factory=list)

    @property
    def name(self) -> str:
        """That of its submission's checkpoint."""
        return f"{self.milestone}.{self.number}"

    @property
    def place(self) -> str:
        return f"'{self.milestone}' round {self.number}"

    def find(self, kind: type[Wanted]) -> Wanted | None:
        return next(iter(events_of(self.lines, kind)), None)

    def led_to(self, kind: InterventionKind) -> bool:
        return any(event.kind is kind for event in events_of(self.lines, e.Intervened))


class Recording:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.store = Store(folder.parents[1] / OBJECTS)
        self.log = in_force(read_events(folder, unmasked=True))
        self.checkpoints = read_history(folder / CHECKPOINTS)
        self.opening: list[LoggedEvent] = []
        self.rounds: list[RecordedRound] = []
        for line in self.log:
            if isinstance(line.event, e.MilestoneStarted):
                if not self.rounds or self.rounds[-1].milestone != line.event.milestone:
                    self.rounds.append(RecordedRound(line.event.milestone, 1))
            elif isinstance(line.event, e.RoundStarted) and self.rounds and line.event.round != self.rounds[-1].number:
                self.rounds.append(RecordedRound(self.rounds[-1].milestone, line.event.round))
            (self.rounds[-1].lines if self.rounds else self.opening).append(line)

    def workspace(self, name: str) -> Tree | None:
        return tree_at(self.checkpoints, name) if name in self.checkpoints else None

    def require_whole(self) -> None:
        """A run may have been copied in part, or come from someone else and name any path as an object."""
        if not events_of(self.log, e.TrialEnded):
            raise InputError(f"{self.folder}: its events are missing or cut short. Copy the whole run.")
        for saved in self.rounds:
            judged = saved.find(e.Judged)
            if judged and judged.checks and saved.name not in self.checkpoints:
                raise InputError(f"{self.folder}: the checkpoint '{saved.name}' is missing. Copy the whole run.")
        entries = (entry for change in self.checkpoints.values() for entry in change.changed.values())
        objects = {
            *(entry.content for entry in entries if entry.kind is Kind.FILE),
            *(name for ran in events_of(self.log, e.CommandRan) for name in (ran.stdin, ran.output)),
            *(call.reply for call in events_of(self.log, e.ModelCalled)),
        }
        for name in objects:
            if name is not None and not (name.isalnum() and self.store.holds(name)):
                raise InputError(f"{self.folder}: '{name[:80]}' is not in the run's {OBJECTS}. Copy the whole run.")
