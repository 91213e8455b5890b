"""Serves the harness's requests, one at a time, until the harness goes away."""

from __future__ import annotations

import os
import signal
from contextlib import suppress

from milepost.harness.sandboxes.inside.command import Runner
from milepost.harness.sandboxes.inside.files import UnreadableError, empty, freeze, lay, make_folder
from milepost.harness.sandboxes.inside.owners import describe, give_back
from milepost.harness.sandboxes.inside.processes import kill_all, signal_whole_sandbox, take_charge
from milepost.harness.sandboxes.inside.wire import HarnessGone, receive, send

TYPE_CHECKING = False
if TYPE_CHECKING:
    from milepost.harness.sandboxes.inside.wire import Message


class Executor:
    def __init__(self, layout: Message) -> None:
        self._workspace: str = os.path.realpath(layout["workspace"])
        self._temporary: list[str] = layout["temporary"]
        self._runner = Runner(layout["data_limit_kb"], self.serve, self._settle)
        self._command: Message | None = None
        self._frozen = False
        self._holds = 0
        self._still = False
        os.environ.update(layout["env"])
        os.environ["PATH"] = f"{os.environ.get('PATH', os.defpath)}:{layout['programs']}"
        os.umask(0o022)

    def serve(self, request: Message) -> None:
        if "cuts_in" in request:
            send({"heard": True}, more=True)
        try:
            send(getattr(self, request["op"])(request))
        except (OSError, UnreadableError) as error:
            send({"refused": getattr(error, "strerror", None) or str(error)})

    def run(self, request: Message) -> Message:
        make_folder(self._workspace)
        os.chdir(self._workspace)
        with suppress(OSError):  # the agent may have filled the disk
            make_folder(os.environ["HOME"])
        self._command, self._frozen = request, False
        try:
            return self._runner.run(request)
        finally:
            self._command = None
            self._settle()

    def hold(self, request: Message) -> Message:
        self._holds = max(self._holds + request["change"], 0)  # an executor before this one may have taken it
        self._settle()
        return {}

    def lay(self, request: Message) -> Message:
        lay(request["root"])
        return {}

    def freeze(self, request: Message) -> Message:
        signal_whole_sandbox(signal.SIGSTOP)
        self._still = True
        self._frozen = not self._command  # until the next command, so that no work is done off the agent's clock
        try:
            make_folder(root := request.get("root", self._workspace))
            freeze("/" if "paths" in request else root, request)
        finally:
            self._settle()
        return {}

    def describe(self, request: Message) -> Message:
        describe(request)
        return {}

    def give_back(self, request: Message) -> Message:
        give_back(request)
        return {}

    def clear(self, request: Message) -> Message:
        kill_all()
        make_folder(self._workspace)
        empty(self._workspace, *(self._temporary if request["everything"] else ()))
        return {}

    def _settle(self) -> None:
        """Stops the processes or lets them go on, as things now stand."""
        still = self._frozen or (self._holds > 0 and (not self._command or bool(self._command["socket"])))
        if still or self._still:
            signal_whole_sandbox(signal.SIGSTOP if still else signal.SIGCONT)
        self._still = still


def main() -> None:
    take_charge()
    executor = Executor(receive())
    try:
        send({})
        while True:
            if "op" in (request := receive()):  # else it was meant for a command that has ended
                executor.serve(request)
    except HarnessGone:
        if os.getpid() != 1:  # else the kernel clears up
            executor.clear({"everything": True})
