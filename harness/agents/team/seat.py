"""One member's view of a workbench."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from milepost.harness.agents.protocol import FullBench
from milepost.harness.agents.team.state import Answer, Memory
from milepost.harness.sandboxes.result import CommandResult
from milepost.harness.tools.contract import Contract, ToolResult
from milepost.records.events import AgentEvent


class CalledOffError(Exception):
    """Another member met something that ends the round."""


@dataclass(frozen=True)
class Seat:
    """It signs what the member says, and keeps the supervisor's answers for the whole team."""

    bench: FullBench
    label: str
    memory: Memory
    stopping: threading.Event
    floor: threading.Lock  # the supervisor hears one member at a time

    @property
    def seconds_left(self) -> float:
        return self.bench.seconds_left

    @property
    def tools(self) -> Sequence[Contract]:
        return self.bench.tools

    def call_tool(self, name: str, arguments: Mapping[str, Any] | str) -> ToolResult:
        self._check()
        self.transcribe("system", f"Calls {name}.")
        return self.bench.call_tool(name, arguments)

    def run(
        self, command: str, *, stdin: bytes = b"", env: Mapping[str, str] | None = None, seconds: float | None = None
    ) -> CommandResult:
        return self.act(command, command, stdin=stdin, env=env, seconds=seconds)

    def act(
        self,
        action: str | None,
        command: str,
        *,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        seconds: float | None = None,
    ) -> CommandResult:
        self._check()
        return self.bench.act(action, command, stdin=stdin, env=env, seconds=seconds)

    def call_model(self, model: str, request: Mapping[str, Any], *, role: str | None = None) -> dict[str, Any]:
        self._check()
        return self.bench.call_model(model, request, role=role)

    def ask(self, question: str) -> str:
        with self.floor:
            self._check()
            reply = self.bench.ask(question)
        self._remember(question, reply)
        return reply

    def request_approval(self, action: str) -> tuple[bool, str]:
        with self.floor:
            self._check()
            granted, reply = self.bench.request_approval(action)
        self._remember(action, f"[{'granted' if granted else 'denied'}] {reply}")
        return granted, reply

    def transcribe(self, role: Literal["system", "agent", "tool"], text: str) -> None:
        self.bench.transcribe(role, f"[{self.label}] {text}")

    def log(self, event: AgentEvent) -> None:
        self.bench.log(event)

    def _remember(self, request: str, reply: str) -> None:
        with self.memory.changing() as state:
            state.supervisor.append(Answer(request=request, reply=reply))

    def _check(self) -> None:
        if self.stopping.is_set():
            self.bench.check()  # a limit or a pause is the better account of why
            raise CalledOffError
