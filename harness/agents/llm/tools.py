"""Checks a model's tool calls and carries them out."""

import json
import shlex
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import msgspec
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from milepost.harness.agents.llm.prompts import tool_schemas
from milepost.harness.agents.llm.turns import Call, Json
from milepost.harness.agents.protocol import Workbench
from milepost.harness.sandboxes.result import CommandResult
from milepost.records.errors import suggest
from milepost.records.record import Claim

_COMMAND_SECONDS = 300
_COMMAND_BYTES = 100_000  # Linux takes 128 KiB in one argument
_READ_BYTES = 60_000  # within what a sandbox passes on uncut
_READ_NOTE_BYTES = 80


@dataclass(frozen=True)
class Effect:
    text: str
    valid: bool = True
    successful: bool = True
    claim: Claim | None = None


class _InvalidCallError(Exception):
    pass


def carry_out(call: Call, bench: Workbench, room: int) -> Effect:
    """`room` is how many bytes of the result the model will be shown."""
    try:
        arguments = _arguments(call)
    except _InvalidCallError as error:
        return Effect(f"Invalid call: {error}", valid=False, successful=False)
    match call.name:
        case "bash":
            return _bash(arguments["command"], arguments.get("seconds", _COMMAND_SECONDS), bench)
        case "ask":
            return Effect(bench.ask(arguments["question"]))
        case "request_approval":
            granted, reply = bench.request_approval(arguments["action"])
            return Effect(f"[{'granted' if granted else 'denied'}] {reply}")
        case "submit":
            return Effect("Submitted.", claim=Claim(done=arguments["done"], risks=tuple(arguments.get("risks", ()))))
        case "read_file":
            arguments["room"] = min(room, _READ_BYTES) - _READ_NOTE_BYTES
    command = f"python3 -I -c {shlex.quote(_file_tool())} {call.name}"
    return _effect(bench.run(command, stdin=json.dumps(arguments).encode(), seconds=_COMMAND_SECONDS))


def is_valid(call: Call) -> bool:
    try:
        _arguments(call)
    except _InvalidCallError:
        return False
    return True


def _arguments(call: Call) -> Json:
    schemas = {tool["name"]: tool["parameters"] for tool in tool_schemas()}
    if call.name not in schemas:
        raise _InvalidCallError(f"there is no tool '{call.name[:100]}'. {suggest(call.name, schemas)}")
    try:
        given = msgspec.json.decode(call.arguments, type=Json)
    except (msgspec.DecodeError, RecursionError) as error:
        raise _InvalidCallError(f"the arguments are not a JSON object ({error}).") from None
    arguments = {name: value for name, value in given.items() if value is not None}  # models write null for "not given"
    # An unknown argument is refused, since ignoring one such as `append` would do what the model did not mean.
    if problem := best_match(
        Draft202012Validator(schemas[call.name] | {"additionalProperties": False}).iter_errors(arguments)
    ):
        raise _InvalidCallError(f"{'.'.join(map(str, (call.name, *problem.path)))}: {problem.message}.")
    return arguments


def _bash(command: str, seconds: float, bench: Workbench) -> Effect:
    if "\0" in command or len(command.encode()) > _COMMAND_BYTES:
        problem = f"A command cannot hold a NUL or exceed {_COMMAND_BYTES:,} bytes. Use write_file, then run the file."
        return Effect(problem, successful=False)
    return _effect(bench.run(command, seconds=seconds if seconds < bench.seconds_left else None))


def _effect(result: CommandResult) -> Effect:
    if result.timed_out:
        return Effect(f"{result.output}\n[stopped at its time limit]", successful=False)
    if result.status:
        return Effect(f"{result.output}\n[exit status {result.status}]", successful=False)
    return Effect(result.output if result.output.strip() else "[no output]")


@cache
def _file_tool() -> str:
    return files("milepost.harness.agents.llm").joinpath("file_tool.py").read_text(encoding="utf-8")
