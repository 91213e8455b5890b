"""File contents, each kept once under its SHA-256."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

CHUNK_BYTES = 1024**2
PARTIAL = "partial-"


class Store:
    """Threads may share one. It reads through to `beneath`, and writes only to its own folder."""

    def __init__(
        self,
        folder: Path,
        beneath: "Store | None" = None,
        guard: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        """Every write is made within `guard`."""
        self._guard = guard
        self._folder = folder
        self._beneath = beneath

    def add(self, chunks: Iterable[bytes]) -> tuple[str, int]:
        """Stores content, and gives its digest and size."""
        with self._guard():
            self._folder.mkdir(parents=True, exist_ok=True)
            descriptor, partial = tempfile.mkstemp(dir=self._folder, prefix=PARTIAL)
            try:
                digest = hashlib.sha256()
                with open(descriptor, "wb") as file:
                    for chunk in chunks:
                        digest.update(chunk)
                        file.write(chunk)
                    size = file.tell()
                    os.fchmod(descriptor, 0o644)
                if not self.holds(digest.hexdigest()):  # renaming over a file makes some file systems sync it
                    os.replace(partial, self._folder / digest.hexdigest())
            finally:
                Path(partial).unlink(missing_ok=True)
        return digest.hexdigest(), size

    def add_bytes(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        return digest if self.holds(digest) else self.add([data])[0]

    def chunks(self, digest: str) -> Iterator[bytes]:
        path = self._folder / digest
        if self._beneath and not path.exists():
            yield from self._beneath.chunks(digest)
            return
        with path.open("rb") as file:
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")

    def read(self, digest: str) -> bytes:
        return b"".join(self.chunks(digest))

    def holds(self, digest: str) -> bool:
        return (self._folder / digest).exists()

    def keep(self, digest: str) -> None:
        """Makes sure that this store holds the content itself."""
        if not self.holds(digest):
            self.add(self.chunks(digest))
