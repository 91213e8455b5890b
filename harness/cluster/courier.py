"""Keeps the coordinator's copy of a trial as kill -9 might have left the worker's: events after all that they name."""

import io
import json
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from milepost.harness.cluster.desk import Desk, Parcel, TrialDesk
from milepost.harness.cluster.line import Line
from milepost.harness.cluster.wire import CHUNK_BYTES
from milepost.records import events as e
from milepost.records.objects import objects_in_checkpoint, objects_in_line
from milepost.records.run_folder import CHECKPOINTS, EVENTS_FILE, OBJECTS, TRANSCRIPT_FILE

if sys.version_info >= (3, 12):
    import tarfile
else:  # Debian 12's Python is from before extraction had filters
    from backports.zstd import tarfile

# What a lost worker must not take with it. Other events go with the next of these.
_URGENT = (
    *(e.ModelRequested, e.ModelCalled, e.ModelDeclined, e.StepTaken),
    *(e.RoundStarted, e.Checkpointed, e.Intervened, e.Warned),
)
_LOGS = (TRANSCRIPT_FILE, EVENTS_FILE)


@contextmanager
def fetched(line: Line, parcel: Parcel) -> Iterator[IO[bytes]]:
    with SpooledTemporaryFile(CHUNK_BYTES) as file:
        while file.write(line.call(Desk.read, parcel)) == CHUNK_BYTES:
            pass
        file.seek(0)
        yield file


def unpack(line: Line, parcel: Parcel, folder: Path) -> None:
    with fetched(line, parcel) as file, tarfile.open(fileobj=file) as archive:
        archive.extractall(folder, filter="tar")


class Courier:
    """Threads may share one."""

    def __init__(self, line: Line, trial: Path) -> None:
        self._line = line
        self._trial = trial
        self._lock = threading.Lock()
        self._offsets = {name: (trial / name).stat().st_size for name in _LOGS}
        self._files = self._list_files()
        self._objects: set[str] = set()

    def note(self, text: str) -> None:
        self._line.call(Desk.note, text)

    def on_event(self, event: e.Event) -> None:
        """It returns once the coordinator has the event, so no request leaves before it is on the books."""
        if isinstance(event, _URGENT):
            self.send()

    def send(self, *, everything: bool = False) -> None:
        with self._lock, self._line.disk.writing(), SpooledTemporaryFile(CHUNK_BYTES) as parcel:
            events = self._new_lines(EVENTS_FILE)  # first, so that no file is behind them
            logged = [json.loads(line) for line in events.splitlines()]
            has_saved = everything or any(line["event"]["type"] == "checkpointed" for line in logged)
            files = self._list_files() if has_saved else self._files
            changed = [name for name, facts in files.items() if facts != self._files.get(name)]
            named = {digest for line in logged for digest in objects_in_line(line)}
            with tarfile.open(fileobj=parcel, mode="w", dereference=True) as archive:
                for digest in sorted(self._unsent(named, changed)):
                    archive.add(self._trial.parents[1] / OBJECTS / digest, f"{OBJECTS}/{digest}")
                for name in changed:
                    archive.add(self._trial / name, name)
                for name, lines in zip(_LOGS, (self._new_lines(TRANSCRIPT_FILE), events), strict=True):
                    member = tarfile.TarInfo(name)
                    member.size = len(lines)
                    archive.addfile(member, io.BytesIO(lines))
            parcel.seek(0)
            self._upload(parcel, sorted(self._files.keys() - files.keys()))
            self._files = files

    def _upload(self, parcel: IO[bytes], removed: list[str]) -> None:
        while len(chunk := parcel.read(CHUNK_BYTES)) == CHUNK_BYTES:
            self._line.call(TrialDesk.write, chunk, ())
        self._line.call(TrialDesk.write, chunk, removed)

    def _unsent(self, named: set[str], changed: list[str]) -> set[str]:
        checkpoints = (self._trial / name for name in changed if name.startswith(f"{CHECKPOINTS}/"))
        saved = {it for file in checkpoints for it in objects_in_checkpoint(json.loads(file.read_bytes()))}
        named, saved = named - self._objects, saved - self._objects
        self._objects |= named | saved
        return named.union(self._line.call(TrialDesk.lacks, sorted(saved)) if saved else ())

    def _new_lines(self, name: str) -> bytes:
        with (self._trial / name).open("rb") as file:
            file.seek(self._offsets[name])
            data = file.read()
        whole = data[: data.rfind(b"\n") + 1]
        self._offsets[name] += len(whole)
        return whole

    def _list_files(self) -> dict[str, tuple[int, int]]:
        paths = (path for path in self._trial.rglob("*") if path.suffix != ".draft" and path.is_file())
        files = {path.relative_to(self._trial).as_posix(): path.stat() for path in paths}
        return {name: (facts.st_size, facts.st_mtime_ns) for name, facts in files.items() if name not in _LOGS}
