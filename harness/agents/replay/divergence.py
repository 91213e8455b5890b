"""Finds where a replay and its recording part ways."""

from collections.abc import Iterator

from milepost.harness.recording import RecordedRound, Recording
from milepost.records import events as e
from milepost.records.history import events_of
from milepost.records.record import Outcome, Record
from milepost.records.text import some
from milepost.records.workspaces.tree import changed_paths

MAX_NAMED = 5

Difference = tuple[str, str]  # its kind, and the words for it


def in_submission(
    ours: Recording, played: RecordedRound, theirs: Recording, was: RecordedRound
) -> Iterator[Difference]:
    now_saved, then_saved = ours.workspace(played.name), theirs.workspace(was.name)
    if now_saved is not None and then_saved is not None and (paths := changed_paths(then_saved, now_saved)):
        yield "workspace", f"{played.place}: the workspace differs in {some(paths, MAX_NAMED)}"
    now, then = played.find(e.Judged), was.find(e.Judged)
    if not (now and then):
        return
    checks = sorted(_failed(now) ^ _failed(then))
    which = f"; the checks that differ: {some(checks, MAX_NAMED)}" if checks else ""
    if now.passed != then.passed or checks:
        yield "verdict", f"{played.place}: it {_verdict(now)}, and the recording {_verdict(then)}{which}"


def in_ending(ours: Recording, theirs: Recording, record: Record) -> Iterator[Difference]:
    ended = events_of(ours.log, e.TrialEnded)
    if not ended or ended[-1].outcome is Outcome.ERROR:  # it may yet be resumed
        return
    played = {each.name for each in ours.rounds}
    if left := [each for each in theirs.rounds if each.name not in played]:
        yield "rounds", f"{len(left)} of the recording's rounds never came, the first being {left[0].place}"
    if ended[-1].outcome is not record.outcome:
        yield "outcome", f"the trial ended as {ended[-1].outcome}, and the recording as {record.outcome}"


def _failed(judged: e.Judged) -> set[str]:
    return {f"{check.milestone}/{check.name}" for check in judged.checks if not check.passed}


def _verdict(judged: e.Judged) -> str:
    return "passed" if judged.passed else "was rejected"
