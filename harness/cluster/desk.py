"""What a worker may ask of the coordinator."""

import io
import shutil
import tarfile
import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Literal

import msgspec

from milepost.harness.cluster.wire import CHUNK_BYTES, Notice
from milepost.harness.journal import Journal
from milepost.harness.limits.ledger import Spend, total
from milepost.harness.limits.run_limits import Pause
from milepost.harness.planning import Slot
from milepost.harness.shared import Shared
from milepost.records.chain import append_lines
from milepost.records.drafts import DRAFT
from milepost.records.events import LoggedEvent
from milepost.records.objects import objects_of
from milepost.records.run_folder import EVENTS_FILE, OBJECTS, TRANSCRIPT_FILE, TRIALS

Parcel = Literal["brief", "task", "trial"]


class Desk:
    """For one errand, and one thread."""

    def __init__(self, brief: bytes, note: Callable[[str], None]) -> None:
        self.worker: str | None = None
        self._brief = brief
        self._note = note
        self._outgoing: IO[bytes] | None = None

    def notice(self) -> Notice:
        return Notice()

    def greet(self) -> None:
        """A worker's first call, which makes the errand its own."""

    def note(self, text: str) -> None:
        self._note(text)

    def read(self, parcel: Parcel) -> bytes:
        """Its next chunk. A short one is the last."""
        self._outgoing = self._outgoing or self._pack(parcel)
        if len(chunk := self._outgoing.read(CHUNK_BYTES)) < CHUNK_BYTES:
            self._outgoing.close()
            self._outgoing = None
        return chunk

    def _pack(self, parcel: Parcel) -> IO[bytes]:
        return io.BytesIO(self._brief)


class TrialDesk(Desk):
    def __init__(self, brief: bytes, shared: Shared, slot: Slot, cutting_off: threading.Event) -> None:
        super().__init__(brief, shared.watcher.note)
        self._shared = shared
        self._slot = slot
        self._folder = shared.folder_of(slot)
        self._cutting_off = cutting_off
        self._incoming: IO[bytes] | None = None
        self._held: dict[int, Spend] = {}
        self.has_begun = False

    def notice(self) -> Notice:
        limits = self._shared.limits
        return Notice(limits.pause if limits.is_pausing() else None, self._cutting_off.is_set())

    def open_journal(self) -> Journal:
        """The sitting begins only now, so that a wait for a worker is none of the trial's time."""
        journal = self._shared.open_journal(self._slot)
        if not self.has_begun:
            journal.begin_sitting()
            self.has_begun = True
        return journal

    def lacks(self, objects: Sequence[str]) -> list[str]:
        """Those among the tasks' own files need not travel."""
        store, tasks = self._shared.store, self._shared.ready.stage.store
        for digest in filter(tasks.holds, objects):
            store.keep(digest)
        return [digest for digest in objects if not store.holds(digest)]

    def write(self, chunk: bytes, removed: Sequence[str]) -> None:
        """Takes the next chunk of an archive of what is new in the trial. A short one is the last."""
        with self._shared.disk.writing():
            self._incoming = self._incoming or SpooledTemporaryFile(CHUNK_BYTES)  # noqa: SIM115
            self._incoming.write(chunk)
            if len(chunk) < CHUNK_BYTES:
                whole, self._incoming = self._incoming, None
                for name in removed:
                    (self._folder / name).unlink(missing_ok=True)
                whole.seek(0)
                with closing(whole), tarfile.open(fileobj=whole) as archive:
                    for member in archive:
                        self._take(Path(member.name), archive.extractfile(member) or io.BytesIO())

    def standing(self) -> tuple[Spend, Spend | None]:
        """What the run has spent, and what it holds for calls in flight."""
        limits = self._shared.limits
        with limits.lock:
            return limits.ledger.spent, total(limits.ledger.held) if limits.ledger.held else None

    def hold(self, number: int, amount: Spend) -> bool:
        with self._shared.limits.lock:
            if has_room := self._shared.limits.ledger.hold(amount):
                self._held[number] = amount
        return has_room

    def settle(self, number: int, spent: Spend) -> None:
        with self._shared.limits.lock:
            self._shared.limits.ledger.settle(self._held.pop(number), spent)

    def take_step(self) -> bool:
        with self._shared.limits.lock:
            return self._shared.limits.ledger.take_step()

    def stop(self, pause: Pause) -> None:
        self._shared.limits.stop(pause.reason, pause.limit)

    def close(self) -> None:
        """A call whose worker never told its price counts as all that was reserved for it."""
        for number, most in list(self._held.items()):
            self.settle(number, Spend(most.usd, most.tokens, lost=1))
        for file in filter(None, (self._incoming, self._outgoing)):
            file.close()

    def _pack(self, parcel: Parcel) -> IO[bytes]:
        if parcel == "brief":
            return super()._pack(parcel)
        with self._shared.disk.writing():
            file = SpooledTemporaryFile(CHUNK_BYTES)  # noqa: SIM115
            with tarfile.open(fileobj=file, mode="w") as archive:
                if parcel == "task":
                    archive.add(folder := self._slot.task.folder.resolve(), folder.name)
                else:
                    archive.add(self.open_journal().folder, f"{TRIALS}/{self._slot.id}")
                    for digest in objects_of(self._folder):
                        archive.add(self._shared.ready.settings.out / OBJECTS / digest, f"{OBJECTS}/{digest}")
        file.seek(0)
        return file

    def _take(self, name: Path, content: IO[bytes]) -> None:
        if name.parent.name == OBJECTS:
            self._shared.store.add(iter(lambda: content.read(CHUNK_BYTES), b""))
        elif str(name) in (EVENTS_FILE, TRANSCRIPT_FILE):
            append_lines(self._folder / name, lines := content.read())
            for line in lines.splitlines() if name.name == EVENTS_FILE else ():
                self._shared.announce(self._slot, msgspec.json.decode(line, type=LoggedEvent).event)
        else:
            with (draft := self._folder / f"parcel{DRAFT}").open("wb") as file:
                shutil.copyfileobj(content, file)
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            draft.replace(self._folder / name)
