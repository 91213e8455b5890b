"""No isolation at all: a temporary folder, and a child process with the user's own rights."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from milepost.harness.sandboxes.line import executor_argv
from milepost.harness.sandboxes.local import PYTHON, SYSTEM_PATH, Child, Toolchain, lacks_on_host
from milepost.harness.sandboxes.protocol import Environment, Layout


class ProcessBackend:
    name = "process"
    isolated = False

    def __init__(self) -> None:
        self._toolchain = Toolchain()

    def describe(self) -> str:
        return "no isolation"

    def lacks(self, environment: Environment) -> str | None:
        return lacks_on_host(environment)

    def prepare(self, environment: Environment, note: Callable[[str], None]) -> None:
        pass

    def start(self, environment: Environment) -> "ProcessBox":
        return ProcessBox(f"{self._toolchain.folder}/bin:{SYSTEM_PATH}:{os.environ.get('PATH', '/bin')}")

    def close(self) -> None:
        self._toolchain.close()


class ProcessBox(Child):
    def __init__(self, path: str) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="milepost-sandbox-", ignore_cleanup_errors=True)
        root = Path(self._folder.name).resolve()
        (root / "tmp").mkdir()
        self.layout = Layout(str(root / "workspace"), (str(root / "tmp"),), {"PATH": path})
        super().__init__(executor_argv(str(PYTHON)))

    def recover(self) -> None:
        """Nothing shields this executor from a command that kills it, but the files are still there."""
        self.end()
        super().__init__(executor_argv(str(PYTHON)))

    def destroy(self) -> None:
        self.end()
        self._folder.cleanup()
