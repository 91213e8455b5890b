"""File contents, each kept once under its SHA-256."""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

CHUNK_BYTES = 1024**2


class Store:
    """Threads may share one. It reads through to `beneath`, and writes only to its own folder."""

    def __init__(self, folder: Path, beneath: "Store | None" = None) -> None:
        self._folder = folder
        self._beneath = beneath

    def add(self, chunks: Iterable[bytes]) -> tuple[str, int]:
        """Stores content, and gives its digest and size."""
        self._folder.mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256()
        with tempfile.NamedTemporaryFile(dir=self._folder, prefix="partial-", delete=False) as file:
            for chunk in chunks:
                digest.update(chunk)
                file.write(chunk)
            size = file.tell()
            os.fchmod(file.fileno(), 0o644)
        if self.holds(digest.hexdigest()):  # renaming over a file makes some file systems sync it
            os.unlink(file.name)
        else:
            os.replace(file.name, self._folder / digest.hexdigest())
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
