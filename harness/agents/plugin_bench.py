"""The bench as a plug-in sees it: the `Workbench` methods and no others, with their arguments checked."""

import copy
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import msgspec

from milepost.harness.agents.protocol import FullBench
from milepost.harness.errors import AgentStoppedError
from milepost.harness.limits.allowance import HALTS
from milepost.harness.sandboxes.result import CommandResult
from milepost.harness.tools.contract import Contract, ToolResult
from milepost.records.record import Amount, Claim

Role = Literal["system", "agent", "tool"]


class PluginBench:
    """A wrong argument is the plug-in's crash. Further in, it could spoil the trial's logs or pass for our fault."""

    def __init__(self, bench: FullBench) -> None:
        self._bench = bench
        self._halt: Exception | None = None

    @property
    def seconds_left(self) -> float:
        return self._bench.seconds_left

    @property
    def tools(self) -> Sequence[Contract]:
        return copy.deepcopy(self._bench.tools)  # calls are checked against the originals

    def call_tool(self, name: str, arguments: Mapping[str, Any] | str) -> ToolResult:
        _require(name=(name, str), arguments=(arguments, Mapping[str, Any] | str))
        written = arguments if isinstance(arguments, str) else json.dumps(dict(arguments), ensure_ascii=False)
        with self._watched():
            return self._bench.call_tool(name, written)

    def run(
        self, command: str, *, stdin: bytes = b"", env: Mapping[str, str] | None = None, seconds: float | None = None
    ) -> CommandResult:
        _require(command=(command, str), env=(env, Mapping[str, str] | None), seconds=(seconds, Amount | None))
        if not isinstance(stdin, bytes):
            raise TypeError(f"stdin: expected bytes, got {type(stdin).__name__}")
        if any("=" in name or "\0" in name or not name for name in env or ()):
            raise ValueError("env: a name is empty, or holds = or NUL")
        with self._watched():
            return self._bench.run(command, stdin=stdin, env=env, seconds=seconds)

    def call_model(self, model: str, request: Mapping[str, Any], *, role: str | None = None) -> dict[str, Any]:
        _require(model=(model, str), request=(request, Mapping[str, Any]), role=(role, str | None))
        body = msgspec.json.decode(msgspec.json.encode(dict(request)))
        with self._watched():
            return self._bench.call_model(model, body, role=role)

    def ask(self, question: str) -> str:
        _require(question=(question, str))
        with self._watched():
            return self._bench.ask(question)

    def request_approval(self, action: str) -> tuple[bool, str]:
        _require(action=(action, str))
        with self._watched():
            return self._bench.request_approval(action)

    def transcribe(self, role: Role, text: str) -> None:
        _require(role=(role, Role), text=(text, str))
        self._bench.transcribe(role, text)

    def raise_any_halt(self, claim: Claim | None = None) -> None:
        """A limit, a pause or a fault of ours stands, even if the plug-in caught it."""
        if isinstance(self._halt, AgentStoppedError):
            raise AgentStoppedError(self._halt.stop, str(self._halt), claim)
        if self._halt:
            raise self._halt

    @contextmanager
    def _watched(self) -> Iterator[None]:
        self.raise_any_halt()
        try:
            yield
        except HALTS as halt:
            self._halt = self._halt or halt
            raise


def _require(**arguments: tuple[object, Any]) -> None:
    for name, (value, kind) in arguments.items():
        try:
            msgspec.convert(value, kind)
        except msgspec.ValidationError as error:
            raise TypeError(f"{name}: {error}") from None
