"""No isolation at all: a temporary folder, and a child process with the user's own rights."""

import os
import threading
from collections.abc import Callable
from pathlib import Path

from milepost.harness.owner import Owner
from milepost.harness.sandboxes.line import executor_argv
from milepost.harness.sandboxes.local import PYTHON, SYSTEM_PATH, Child, Toolchain, lacks_on_host
from milepost.harness.sandboxes.protocol import Environment, Layer, Layout


class ProcessBackend:
    name = "process"
    isolated = False

    def __init__(self, owner: Owner) -> None:
        self._owner = owner
        self._toolchain = Toolchain(owner)

    def describe(self) -> str:
        return "no isolation"

    def lacks(self, environment: Environment, layer: Layer | None = None) -> str | None:
        return lacks_on_host(environment, layer)

    def prepare(self, environment: Environment, note: Callable[[str], None], layer: Layer | None = None) -> None:
        pass

    def start(self, environment: Environment, layer: Layer | None = None) -> "ProcessBox":
        return ProcessBox(self._owner, f"{self._toolchain.folder}/bin:{SYSTEM_PATH}:{os.environ.get('PATH', '/bin')}")

    def close(self) -> None:
        self._toolchain.close()


class ProcessBox(Child):
    def __init__(self, owner: Owner, path: str) -> None:
        self._folder = owner.temporary_folder()
        self._lifetime = threading.Lock()
        self._destroyed = False
        root = Path(self._folder.name).resolve()
        (root / "tmp").mkdir()
        self.layout = Layout(str(root / "workspace"), (str(root / "tmp"),), {"PATH": path})
        super().__init__(executor_argv(str(PYTHON)))

    def recover(self) -> None:
        """Nothing shields this executor from a command that kills it, but the files are still there."""
        with self._lifetime:
            cause = self.end()
            if self._destroyed:
                raise cause
            super().__init__(executor_argv(str(PYTHON)))

    def destroy(self) -> None:
        with self._lifetime:
            self._destroyed = True
            self.end()
            self._folder.cleanup()
