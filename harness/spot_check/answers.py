"""People's verdicts, in one file at the top of the run."""

import fcntl
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec

from milepost.harness.spot_check.sample import Case
from milepost.records.run_folder import read_lines

ANSWERS_FILE = "spot-check.jsonl"


class Answer(msgspec.Struct, frozen=True, kw_only=True):
    schema_version: Literal[1] = 1
    by: str
    trial_id: str
    submission: str
    passed: bool | None  # None where they could not tell
    note: str = ""
    at: datetime


class Answers:
    """One reviewer's. The first on a submission stands, in any sample, since only that one was blind."""

    def __init__(self, run: Path, by: str) -> None:
        self.by = by
        self._path = run / ANSWERS_FILE
        self._given: dict[tuple[str, str], Answer] = {}
        for _, answer in read_lines(self._path, Answer) if self._path.exists() else ():
            if answer.by.casefold() == by.casefold():
                self._given.setdefault((answer.trial_id, answer.submission), answer)

    def on(self, case: Case) -> Answer | None:
        return self._given.get((case.folder.name, case.name))

    def add(self, case: Case, note: str, *, passed: bool | None) -> None:
        trial_id, now = case.folder.name, datetime.now(UTC)
        answer = Answer(by=self.by, trial_id=trial_id, submission=case.name, passed=passed, note=note, at=now)
        with self._path.open("a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # reviewers share it
            file.seek(0)
            last = file.read().rpartition(b"\n")[2]
            try:
                msgspec.json.decode(last.decode("utf-8-sig"))
                file.write(b"\n")  # an editor dropped it
            except ValueError:
                file.truncate(file.tell() - len(last))
            file.write(msgspec.json.encode(answer) + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self._given[trial_id, case.name] = answer
