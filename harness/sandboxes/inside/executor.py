"""Serves the harness's requests, one at a time, until the harness goes away."""

from __future__ import annotations

import os
import signal
from contextlib import suppress

from milepost.harness.sandboxes.inside.command import Runner
from milepost.harness.sandboxes.inside.files import UnreadableError, empty, freeze, lay, make_folder
from milepost.harness.sandboxes.inside.processes import kill_all, signal_whole_sandbox, take_charge
from milepost.harness.sandboxes.inside.wire import HarnessGone, receive, send

TYPE_CHECKING = False
if TYPE_CHECKING:
    from milepost.harness.sandboxes.inside.wire import Message


class Executor:
    def __init__(self, layout: Message) -> None:
        self._workspace: str = layout["workspace"]
        self._temporary: list[str] = layout["temporary"]
        self._runner = Runner(layout["data_limit_kb"])
        self._frozen = False
        os.environ.update(layout["env"])
        os.environ["PATH"] = f"{os.environ.get('PATH', os.defpath)}:{layout['programs']}"
        os.umask(0o022)

    def run(self, request: Message) -> Message:
        if self._frozen:
            signal_whole_sandbox(signal.SIGCONT)
            self._frozen = False
        make_folder(self._workspace)
        os.chdir(self._workspace)
        with suppress(OSError):  # the agent may have filled the disk
            make_folder(os.environ["HOME"])
        return self._runner.run(request)

    def lay(self, request: Message) -> Message:
        lay(request["root"])
        return {}

    def freeze(self, request: Message) -> Message:
        signal_whole_sandbox(signal.SIGSTOP)
        self._frozen = True  # until the next command, so that no work is done off the agent's clock
        make_folder(self._workspace)
        freeze(self._workspace, request)
        return {}

    def clear(self, request: Message) -> Message:
        kill_all()
        make_folder(self._workspace)
        empty(self._workspace, *(self._temporary if request["everything"] else ()))
        return {}


def main() -> None:
    take_charge()
    executor = Executor(receive())
    try:
        send({})
        while True:
            if "op" not in (request := receive()):
                continue  # meant for a command that has ended
            try:
                send(getattr(executor, request["op"])(request))
            except (OSError, UnreadableError) as error:
                send({"refused": getattr(error, "strerror", None) or str(error)})
    except HarnessGone:
        if os.getpid() != 1:  # else the kernel clears up
            executor.clear({"everything": True})
