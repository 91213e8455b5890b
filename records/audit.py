"""Checks that a run is as it was written, and gives one digest of all of it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from milepost.records.chain import digest, file_digest, file_digests, plan_digest, record_digest
from milepost.records.errors import InputError
from milepost.records.objects import Json, event_in, json_object, objects_of
from milepost.records.run_folder import EVENTS_FILE, OBJECTS, PLAN_FILE, RECORDS_FILE, TRIALS


@dataclass(frozen=True)
class Finding:
    where: str  # a path in the run, and perhaps a line
    problem: str


@dataclass(frozen=True)
class Audit:
    digest: str
    findings: tuple[Finding, ...]
    sealed: int  # trials whose records are tied to their events
    events: int
    unsealed: int  # trials that are unfinished or imported, of which only the digest covers the end


def audit(run: Path, published: str | None = None) -> Audit:
    """It reads the files as bare JSON, so that any damage is a finding and not an error."""
    if not (run / PLAN_FILE).is_file() or not (run / RECORDS_FILE).is_file():
        raise InputError(f"{run}: not a run folder (it needs {PLAN_FILE} and {RECORDS_FILE}). Name one.")
    auditor = _Auditor(run)
    findings = tuple(dict.fromkeys(auditor.findings()))
    found = _run_digest(run)
    if published is not None and published.strip().lower().removeprefix("sha256:") != found.removeprefix("sha256:"):
        findings += (Finding(".", f"its digest is {found}, not the one that was published"),)
    return Audit(found, findings, auditor.sealed, auditor.events, auditor.unsealed)


def _run_digest(run: Path) -> str:
    """Objects are left out, since their names are their digests and the events and checkpoints hold those."""
    files = [run / PLAN_FILE, run / RECORDS_FILE, *(path for path in (run / TRIALS).rglob("*") if path.is_file())]
    listing = sorted((path.relative_to(run).as_posix(), file_digest(path)) for path in files)
    return f"sha256:{digest(json.dumps(listing).encode())}"


class _Auditor:
    def __init__(self, run: Path) -> None:
        self._run = run
        self._objects: set[str] = set()
        self.sealed = self.events = self.unsealed = 0

    def findings(self) -> Iterator[Finding]:
        plan = json_object((self._run / PLAN_FILE).read_bytes())
        if not plan:
            yield Finding(PLAN_FILE, "is not a JSON object")
            return
        self._plan = plan_digest(self._run)
        records: dict[str, bytes] = {}
        for number, line in enumerate((self._run / RECORDS_FILE).read_bytes().splitlines(), 1):
            name = json_object(line).get("trial_id")
            if not isinstance(name, str) or name in records:
                yield Finding(f"{RECORDS_FILE}, line {number}", "is not a record, or repeats one")
            else:
                records[name] = line
        folders = {path.name for path in (self._run / TRIALS).glob("*/")}
        if (
            plan.get("source") != "milepost"
            and not folders
            and not any(json_object(one).get("seal") for one in records.values())
        ):
            self.unsealed = len(records)
            return
        for name in sorted(records.keys() - folders):
            yield Finding(f"{TRIALS}/{name}", "is missing, though the trial has a record")
        for name in sorted(folders):
            yield from self._trial(name, records.get(name))
        for name in sorted(self._objects):
            path = self._run / OBJECTS / Path(name).name
            if not path.is_file() or file_digest(path) != name:
                yield Finding(f"{OBJECTS}/{name[:64]}", "was edited" if path.is_file() else "is missing")

    def _trial(self, name: str, record: bytes | None) -> Iterator[Finding]:
        folder, where = self._run / TRIALS / name, f"{TRIALS}/{name}/{EVENTS_FILE}"
        data = (folder / EVENTS_FILE).read_bytes() if (folder / EVENTS_FILE).is_file() else b""
        lines = data.split(b"\n")
        if not record or not lines[-1]:  # an unfinished trial's last line may be half written
            lines.pop()
        logged = [json_object(line) for line in lines]
        self.events += len(lines)
        self._objects |= objects_of(folder)
        yield from _breaks(where, lines, logged)
        last = event_in(logged[-1]) if logged else {}
        if not record:
            self.unsealed += 1
            # `resume` takes away the records of errors before it takes those trials up.
            turns = [event for event in map(event_in, logged) if event.get("type") in ("trial_ended", "trial_resumed")]
            if turns and turns[-1].get("outcome") not in (None, "error"):
                yield Finding(RECORDS_FILE, f"the record of {name} was dropped, or the run was killed just as it ended")
            return
        self.sealed += 1
        seal = json_object(record).get("seal")
        if last.get("type") != "sealed" or seal != digest(lines[-1]):
            added = any(seal == digest(line) for line in lines)
            cause = "has events after its seal" if added else "was cut off, or its end was edited or is another trial's"
            yield Finding(where, cause)
            return
        if last.get("record") != record_digest(record):
            yield Finding(RECORDS_FILE, f"the record of {name} was edited")
        if last.get("plan") != self._plan:
            yield Finding(PLAN_FILE, "was edited")
        then, now = last.get("files"), file_digests(folder)
        then = then if isinstance(then, dict) else {}
        for path in sorted(then.keys() | now.keys()):
            if then.get(path) != now.get(path):
                problem = "is missing" if path not in now else "was edited" if path in then else "was added"
                yield Finding(f"{TRIALS}/{name}/{path}", problem)


def _breaks(where: str, lines: list[bytes], logged: list[Json]) -> Iterator[Finding]:
    """Each line names the digest of the one before."""
    digests = [None, *map(digest, lines)]
    places = {value: number for number, value in enumerate(digests)}
    for number, line in enumerate(logged, 1):
        previous = line.get("previous")
        if not line:
            yield Finding(f"{where}, line {number}", "is not an event: it was edited or cut short")
        elif previous == digests[number - 1]:
            continue
        elif isinstance(previous, str | None) and previous in places:
            yield Finding(f"{where}, line {number}", f"is out of order: it was written after line {places[previous]}")
        else:
            yield Finding(f"{where}, line {number}", "follows an event that was edited or dropped")
