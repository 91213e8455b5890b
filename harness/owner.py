"""Marks what a run keeps outside its folder, so that it can be found after a kill."""

import hashlib
import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

SHORT_TEMPORARY = "/tmp"  # for sockets, whose paths may be no longer than 107 bytes


@dataclass(frozen=True)
class Owner:
    """A run, by the machine that holds it and its path there. Engines and workers may serve many."""

    name: str = ""

    @classmethod
    def of(cls, run: Path) -> "Owner":
        return cls(f"{os.uname().nodename}:{run.resolve()}")

    def temporary_folder(self, within: str | None = None) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix=f"{self._mark}{os.getpid()}-", dir=within, ignore_cleanup_errors=True)

    def remove_folders(self) -> int:
        """Those of processes that have ended. Gives their number."""
        homes = {Path(tempfile.gettempdir()).resolve(), Path(SHORT_TEMPORARY).resolve()}
        found = [folder for home in homes for folder in home.glob(f"{self._mark}[0-9]*-*") if self._is_orphan(folder)]
        for folder in found:
            shutil.rmtree(folder, ignore_errors=True)
        return sum(not folder.exists() for folder in found)

    @property
    def _mark(self) -> str:
        return f"milepost-{hashlib.sha256(os.fsencode(self.name)).hexdigest()[:12]}-"

    def _is_orphan(self, folder: Path) -> bool:
        with suppress(PermissionError, ValueError, OverflowError):
            try:
                os.kill(int(folder.name.removeprefix(self._mark).partition("-")[0]), 0)
            except ProcessLookupError:
                return True
        return False
