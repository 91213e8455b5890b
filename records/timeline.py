"""A trial as a person reads it: each round with its changes, its checks' output and what was said."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from pathlib import Path

from milepost.records import events as e
from milepost.records.errors import InputError
from milepost.records.history import in_force
from milepost.records.record import MilestoneRecord, Record, RoundRecord
from milepost.records.run_folder import CHECKPOINTS, OBJECTS, read_events, read_transcript
from milepost.records.secrets import mask
from milepost.records.workspaces.checkpoints import read_history
from milepost.records.workspaces.diff import unified_diff
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import TOOL_STATE, Entry, Kind, Tree

MAX_TEXT = 20_000  # characters of one message, or of one check's output
MAX_DIFF = 200_000
MAX_TRANSCRIPT = 2_000_000


@dataclass
class Stretch:
    """A round, up to its verdict; or, with no `round`, whatever came after the last one."""

    milestone: MilestoneRecord | None = None
    number: int = 0
    round: RoundRecord | None = None
    helps: list[e.Intervened] = field(default_factory=list)
    transcript: list[e.TranscriptEntry] = field(default_factory=list)
    diff: str | None = None
    outputs: dict[str, str] = field(default_factory=dict)  # by the check's file


@dataclass(frozen=True)
class Timeline:
    record: Record
    stretches: Sequence[Stretch]
    gaps: Sequence[str]  # what could not be shown


def timeline(record: Record, folder: Path | None) -> Timeline:
    """Without the trial's `folder`, it has only what the record says."""
    stretches = [
        Stretch(milestone, number, round_)
        for milestone in record.milestones or ()
        for number, round_ in enumerate(milestone.rounds, 1)
    ]
    stretches.append(Stretch())
    if folder is None:
        return Timeline(record, stretches, ())
    gaps: list[str] = []
    for part, add in (("interventions", _add_helps), ("transcript", _add_transcript), ("changes", _add_diffs)):
        try:
            gaps += add(stretches, folder)
        except (InputError, OSError):
            gaps.append(f"The {part} could not be read: the run's folder is damaged, or was not copied whole.")
    for stretch in stretches[:-1]:
        stretch.outputs = dict(_outputs(folder, _name(stretch)))
    return Timeline(record, stretches, gaps)


def _name(stretch: Stretch) -> str:
    return f"{stretch.milestone.id}.{stretch.number}" if stretch.milestone else ""


def _at(stretches: Sequence[Stretch], seconds: float) -> Stretch:
    return next(it for it in stretches if seconds <= (it.round.judged_at if it.round else inf))


def _add_helps(stretches: Sequence[Stretch], folder: Path) -> Sequence[str]:
    for line in in_force(read_events(folder)):
        if isinstance(line.event, e.Intervened):
            _at(stretches, line.at).helps.append(line.event)
    return ()


def _add_transcript(stretches: Sequence[Stretch], folder: Path) -> Sequence[str]:
    room = MAX_TRANSCRIPT
    for entry in read_transcript(folder):
        text = clipped(entry.text, MAX_TEXT)
        if (room := room - len(text) - 100) < 0:
            return [f"The transcript is cut at {MAX_TRANSCRIPT:,} characters. The run's folder has all of it."]
        _at(stretches, entry.at).transcript.append(e.TranscriptEntry(at=entry.at, role=entry.role, text=text))
    return ()


def _add_diffs(stretches: Sequence[Stretch], folder: Path) -> Sequence[str]:
    objects = folder.parents[1] / OBJECTS
    by_name = {_name(it): it for it in stretches}
    tree: dict[str, Entry] = {}
    for name, change in read_history(folder / CHECKPOINTS).items():
        before = {path: tree.pop(path) for path in (*change.removed, *change.changed) if path in tree}
        tree.update(change.changed)
        if stretch := by_name.get(name):
            diff = unified_diff(_safe(before, objects), _safe(change.changed, objects), Store(objects))
            stretch.diff = clipped(mask(diff), MAX_DIFF)
    return ()


def _safe(tree: Tree, objects: Path) -> Tree:
    """A run may come from someone else, and must not put this machine's files into a report."""
    for entry in tree.values():
        if entry.kind is Kind.FILE and not (
            entry.content.isalnum() and _is_own(objects / entry.content, objects.parent)
        ):
            raise InputError(f"{objects}: lacks a file.")
    return {path: entry for path, entry in tree.items() if not path.startswith(TOOL_STATE)}


def _outputs(folder: Path, name: str) -> Iterator[tuple[str, str]]:
    for path in sorted((folder / "checks" / name).glob("*.log")):
        if _is_own(path, folder):
            yield path.stem, clipped(path.read_text("utf-8", "replace"), MAX_TEXT)


def _is_own(path: Path, folder: Path) -> bool:
    return path.is_file() and path.resolve().is_relative_to(folder.resolve())


def clipped(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\n[{len(text) - most:,} characters are left out.]\n{text[-most // 2 :]}"
