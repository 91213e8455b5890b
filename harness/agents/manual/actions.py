"""What a call does on the bench. All of it is commands and tool calls, so that a replay can repeat it."""

import binascii
import shlex
from base64 import b64decode
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Literal, Protocol

from msgspec.structs import replace

from milepost.harness.agents.manual.wire import MAX_FILE_BYTES, Approve, Ask, CallTool, Exec, Get, Put, Reply, Request
from milepost.harness.agents.protocol import FullBench, Round
from milepost.harness.sandboxes.result import CommandResult
from milepost.harness.tools.contract import as_json

CHUNK_BYTES = 45_000  # as base64, within what a sandbox passes on uncut
FILE_SECONDS = 60
NO_SUCH_FILE = 4  # the status that get.sh gives for it
FOLDER_MARK = "\x1e"  # session.sh prints the working directory between two of these


class Hands(Protocol):
    """As much of a bench as commands and files need."""

    def step(self) -> None: ...

    def transcribe(self, role: Literal["agent", "tool"], text: str) -> None: ...

    def act(
        self, action: str | None, command: str, *, stdin: bytes, env: Mapping[str, str], seconds: float
    ) -> CommandResult: ...


def carry_out(request: Request, current: Round, bench: FullBench, reply: Reply) -> Reply:
    match request:
        case Exec() | Get() | Put():
            return use_sandbox(request, bench, reply)
        case Ask():
            return replace(reply, answer=bench.ask(request.question))
        case Approve():
            granted, answer = bench.request_approval(request.action)
            return replace(reply, granted=granted, answer=answer)
        case CallTool(name=str(name)):
            bench.step()
            result = bench.call_tool(name, request.arguments)
            return replace(reply, status=result.status, output=f"{result.text}\n")
        case CallTool():
            return replace(reply, status=0, output=f"{as_json(bench.tools)}\n")
    return replace(reply, message=current.briefing)


def use_sandbox(request: Exec | Get | Put, bench: Hands, reply: Reply) -> Reply:
    match request:
        case Exec():
            return _exec(request, bench, reply)
        case Get():
            return _get(request, bench, reply)
        case Put():
            return _put(request, bench, reply)


def _exec(request: Exec, bench: Hands, reply: Reply) -> Reply:
    bench.step()
    bench.transcribe("agent", f"$ {request.command}")
    command, env = request.command, {}
    if request.folder is not None:
        command = f'eval "$MILEPOST_SESSION"; {command}'
        env = {"MILEPOST_SESSION": _script("session"), "MILEPOST_FOLDER": request.folder}
    result = bench.act(request.command, command, stdin=request.stdin, env=env, seconds=request.seconds)
    output, folder = result.output, request.folder
    if folder is not None and output.count(FOLDER_MARK) >= 2:
        before, folder, after = output.rsplit(FOLDER_MARK, 2)
        output = before + after
    bench.transcribe("tool", output)
    return replace(reply, status=result.status, output=output, timed_out=result.timed_out, folder=folder)


def _get(request: Get, bench: Hands, reply: Reply) -> Reply:
    bench.step()
    bench.transcribe("agent", f"Gets {request.path}.")
    content = bytearray()
    while True:
        action = None if content else request.path  # one approval covers the whole file
        result = _run_script(bench, action, "get", request.path, len(content), CHUNK_BYTES, MAX_FILE_BYTES)
        if result.status:
            return _failed(reply, request.path, result)
        try:
            chunk = b64decode(result.output.replace("\n", ""), validate=True)
        except (binascii.Error, ValueError):
            return _failed(reply, request.path, result)
        content += chunk
        if len(chunk) < CHUNK_BYTES:
            return replace(reply, status=0, content=bytes(content))


def _put(request: Put, bench: Hands, reply: Reply) -> Reply:
    bench.step()
    bench.transcribe("agent", f"Puts {len(request.content):,} bytes in {request.path}.")
    result = _run_script(bench, request.path, "put", request.path, int(request.executable), stdin=request.content)
    return _failed(reply, request.path, result) if result.status else replace(reply, status=0)


def _failed(reply: Reply, path: str, result: CommandResult) -> Reply:
    why = result.output.strip()[-300:] or f"status {result.status}"
    return replace(reply, status=result.status, refused=f"{path}: {why}.")


def _run_script(
    bench: Hands, action: str | None, name: str, path: str, *numbers: int, stdin: bytes = b""
) -> CommandResult:
    plain_path = path if path.startswith("/") else f"./{path}"  # never taken for an option
    command = f'bash -c "$MILEPOST_SCRIPT" {shlex.join([name, plain_path, *map(str, numbers)])}'
    return bench.act(action, command, stdin=stdin, env={"MILEPOST_SCRIPT": _script(name)}, seconds=FILE_SECONDS)


@cache
def _script(name: str) -> str:
    return files(__package__).joinpath(f"scripts/{name}.sh").read_text(encoding="utf-8")
