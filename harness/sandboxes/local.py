"""What the two sandboxes that use this machine's own programs have in common."""

import shutil
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from milepost.harness.owner import Owner
from milepost.harness.sandboxes.protocol import Environment, Layer, SandboxLostError, loss

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
PYTHON = Path(sys.executable).resolve()
if PYTHON.parent.parent == Path(sys.prefix) != Path(sys.base_prefix):  # a virtual environment made with --copies
    PYTHON = Path(sys.base_prefix, "bin", f"python3.{sys.version_info.minor}")


def lacks_on_host(environment: Environment, layer: Layer | None) -> str | None:
    if layer:
        return f"{layer.name} has to be installed in an image, which needs --sandbox docker"
    if environment.image:
        return "it names an image, which needs --sandbox docker"
    if environment.recipe:
        return "it builds an image of its own, which needs --sandbox docker"
    if missing := [program for program in environment.programs if not shutil.which(program, path=SYSTEM_PATH)]:
        packages = f" (Debian packages: {' '.join(environment.packages)})" if environment.packages else ""
        return f"this machine lacks {', '.join(missing)}. Install what is missing{packages}, or use --sandbox docker"
    return None


class Toolchain:
    """A virtual environment with this Python and pytest, and nothing else: Milepost's own holds the solutions."""

    def __init__(self, owner: Owner) -> None:
        self._temporary = owner.temporary_folder()
        self.folder = Path(self._temporary.name)
        site = self.folder / "lib" / f"python3.{sys.version_info.minor}" / "site-packages"
        site.mkdir(parents=True)
        for package in set(_installed_paths("pytest")):
            (site / package.name).symlink_to(package.resolve())
        self.packages = sorted(site.iterdir())  # links
        (self.folder / "pyvenv.cfg").write_text(f"home = {PYTHON.parent}\ninclude-system-site-packages = false\n")
        (self.folder / "bin").mkdir()
        for name in ("python", "python3"):
            (self.folder / "bin" / name).symlink_to(PYTHON)
        (self.folder / "bin" / "pytest").write_text('#!/bin/sh\nexec python3 -P -m pytest "$@"\n')
        (self.folder / "bin" / "pytest").chmod(0o755)

    def close(self) -> None:
        self._temporary.cleanup()


def _installed_paths(name: str) -> Iterator[Path]:
    """The top-level files and folders of a distribution, and of those that it needs."""
    distribution = metadata.distribution(name)
    tops = {file.parts[0] for file in distribution.files or ()} - {"..", "__pycache__"}
    yield from (Path(str(distribution.locate_file(top))) for top in tops)
    for requirement in map(Requirement, distribution.requires or ()):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            yield from _installed_paths(requirement.name)


class Child:
    """An executor that is a child of the harness, with an environment built from nothing."""

    def __init__(self, argv: Sequence[str]) -> None:
        self._ending = threading.Lock()
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                argv,
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.PIPE,
                env={},
                cwd="/",
                start_new_session=True,
            )

    def fileno(self) -> int:
        return self._socket.fileno()

    def send(self, data: bytes, seconds: float) -> int:
        self._socket.settimeout(seconds)
        return self._socket.send(data)

    def receive(self, seconds: float) -> bytes:
        self._socket.settimeout(seconds)
        return self._socket.recv(256 * 1024)

    def end(self) -> SandboxLostError:
        """Hangs up, which tells the executor to clear up and exit. Gives the cause, for when it went first."""
        with self._ending:  # an interrupted run and the trial's own thread may both get here
            if self._process.returncode is None:
                with suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)
                self._socket.close()
                try:
                    self._last_words = self._process.communicate(timeout=10)[1]
                except subprocess.TimeoutExpired:
                    self._process.kill()
                    self._last_words = self._process.communicate()[1]
            return loss(self._process.returncode, self._last_words.decode(errors="replace"))
