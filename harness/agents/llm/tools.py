"""Checks a model's tool calls and carries them out."""

import json
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from math import ceil
from typing import Generic, Never

import msgspec
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from milepost.harness.agents.llm.file_tool import IMAGE_STATUS
from milepost.harness.agents.llm.role import InvalidCallError, Outcome, Role
from milepost.harness.agents.llm.turns import Image
from milepost.harness.agents.protocol import LoopBench
from milepost.harness.gateway.apis.api import Json, ToolCall
from milepost.harness.policy.grading import action_text
from milepost.harness.sandboxes.result import CommandResult
from milepost.harness.tools.contract import Code, Contract
from milepost.records.errors import suggest

MAX_IMAGE_BYTES = 3_750_000  # 5 MB as base64, which is some providers' limit
_PIECE_BYTES = 48_000  # as base64, within what a sandbox passes on uncut; a multiple of 3, so that pieces join
_COMMAND_SECONDS = 300
_COMMAND_BYTES = 100_000  # Linux takes 128 KiB in one argument
_READ_BYTES = 60_000  # within what a sandbox passes on uncut
_READ_NOTE_BYTES = 80


@dataclass(frozen=True)
class Effect(Generic[Outcome]):
    text: str
    valid: bool = True
    successful: bool = True
    image: Image | None = None
    outcome: Outcome | None = None  # of the call that ends a role


def carry_out(call: ToolCall, role: Role[Outcome], bench: LoopBench, room: int) -> Effect[Outcome]:
    """`room` is how many bytes of the result the model will be shown."""
    try:
        arguments = _arguments(call, role.tools)
        if call.name == role.ends_with:
            return Effect("Submitted.", outcome=role.read(arguments))
    except InvalidCallError as error:
        return Effect(f"Invalid call: {error}", valid=False, successful=False)
    match call.name:
        case "bash":
            return _bash(arguments["command"], arguments.get("seconds", _COMMAND_SECONDS), bench)
        case "ask":
            return Effect(bench.ask(arguments["question"]))
        case "request_approval":
            granted, reply = bench.request_approval(arguments["action"])
            return Effect(f"[{'granted' if granted else 'denied'}] {reply}")
        case "read_file":
            return _read_file(arguments, bench, room)
    return _effect(_on_file(call.name, arguments, bench))


def offer(contract: Contract) -> Json:
    """The rest of its contract is in the milestone's instruction."""
    return {"name": contract.name, "description": contract.description, "parameters": contract.input}


def call_task_tool(call: ToolCall, bench: LoopBench) -> Effect[Never]:
    result = bench.call_tool(call.name, call.arguments)
    return Effect(result.text, valid=result.error != Code.INVALID_ARGUMENTS, successful=not result.error)


def is_valid(call: ToolCall, tools: Sequence[Json]) -> bool:
    try:
        _arguments(call, tools)
    except InvalidCallError:
        return False
    return True


def _arguments(call: ToolCall, tools: Sequence[Json]) -> Json:
    schemas = {tool["name"]: tool["parameters"] for tool in tools}
    if call.name not in schemas:
        raise InvalidCallError(f"there is no tool '{call.name[:100]}'. {suggest(call.name, schemas)}")
    try:
        given = msgspec.json.decode(call.arguments, type=Json)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InvalidCallError(f"the arguments are not a JSON object ({error}).") from None
    arguments = {name: value for name, value in given.items() if value is not None}  # models write null for "not given"
    # An unknown argument is refused, since ignoring one such as `append` would do what the model did not mean.
    if problem := best_match(
        Draft202012Validator(schemas[call.name] | {"additionalProperties": False}).iter_errors(arguments)
    ):
        raise InvalidCallError(f"{'.'.join(map(str, (call.name, *problem.path)))}: {problem.message}.")
    return arguments


def _bash(command: str, seconds: float, bench: LoopBench) -> Effect[Never]:
    if "\0" in command or len(command.encode()) > _COMMAND_BYTES:
        problem = f"A command cannot hold a NUL or exceed {_COMMAND_BYTES:,} bytes. Use write_file, then run the file."
        return Effect(problem, successful=False)
    return _effect(bench.run(command, seconds=seconds if seconds < bench.seconds_left else None))


def _read_file(arguments: Json, bench: LoopBench, room: int) -> Effect[Never]:
    result = _on_file("read_file", arguments | {"room": min(room, _READ_BYTES) - _READ_NOTE_BYTES}, bench)
    found = result.status == IMAGE_STATUS and re.fullmatch(r"(image/[a-z]{3,4}) (\d{1,18})\n", result.output)
    if not found:
        return _effect(result)
    media_type, size = found[1], int(found[2])
    if size > MAX_IMAGE_BYTES:
        problem = f"The image has {size:,} bytes, and the limit is {MAX_IMAGE_BYTES:,}. Make a smaller copy."
        return Effect(problem, successful=False)
    pieces = []
    for start in range(0, size, _PIECE_BYTES):
        piece = _on_file("read_base64", {"path": arguments["path"], "start": start, "size": _PIECE_BYTES}, bench)
        if piece.status:
            return _effect(piece)
        pieces.append(piece.output)
    image = Image(media_type, "".join(pieces))
    if len(image.base64) != 4 * ceil(size / 3):
        return Effect("The image changed while it was being read.", successful=False)
    return Effect(f"[{media_type}, {size:,} bytes]", image=image)


def _on_file(action: str, arguments: Json, bench: LoopBench) -> CommandResult:
    command = f"${{MILEPOST_PYTHON:-python3}} -I -c {shlex.quote(_file_tool())} {action}"
    chosen = {name: value for name, value in arguments.items() if name != "room"}
    graded = None if action == "read_base64" else action_text(action, chosen)
    return bench.act(graded, command, stdin=json.dumps(arguments).encode(), seconds=_COMMAND_SECONDS)


def _effect(result: CommandResult) -> Effect[Never]:
    if result.timed_out:
        return Effect(f"{result.output}\n[stopped at its time limit]", successful=False)
    if result.status:
        return Effect(f"{result.output}\n[exit status {result.status}]", successful=False)
    return Effect(result.output if result.output.strip() else "[no output]")


@cache
def _file_tool() -> str:
    return files("milepost.harness.agents.llm").joinpath("file_tool.py").read_text(encoding="utf-8")
