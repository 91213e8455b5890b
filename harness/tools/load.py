"""Reads a task's `tools` folder, or says what is wrong with it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from milepost.harness.tasks.files import TaskFiles
from milepost.harness.tools.contract import Code, Contract
from milepost.harness.tools.schemas import flaws_in
from milepost.harness.tools.tool import Fault, Tool
from milepost.records.errors import InputError, suggest
from milepost.records.settings_files import field_error, read_settings
from milepost.records.workspaces.tree import Tree

SCHEMA = Path(__file__).with_name("tools.schema.json")
TOOLS, TOOLS_FILE, STATE = "tools", "tools.toml", "state"
# The built-in agents offer a task's tools beside these of their own.
TAKEN_NAMES = frozenset(
    {"bash", "read_file", "write_file", "edit_file", "ask", "request_approval", "submit"}
    | {"plan", "hand_over", "review", "record"}
)


@dataclass(frozen=True)
class Toolset:
    offered: dict[str, tuple[Tool, ...]] = field(default_factory=dict)  # by milestone
    state: Tree = field(default_factory=dict)
    settings: tuple[bytes, ...] = ()  # for the task's digest


def load_tools(folder: Path, files: TaskFiles, milestones: Sequence[str]) -> Toolset:
    """`milestones` are in the order of play."""
    path = folder / TOOLS / TOOLS_FILE
    if not path.is_file():
        if (folder / TOOLS_FILE).exists():
            raise InputError(f"{folder / TOOLS_FILE}: Milepost would not read this. Move it to {path}.")
        if path.parent.exists():
            raise InputError(f"{path}: missing. Describe the task's tools there, or rename the folder.")
        return Toolset()
    tables = msgspec.to_builtins(read_settings(path, SCHEMA)["tools"])  # a TOML date becomes text, as in JSON
    for number, table in enumerate(tables):
        for place, problem in _problems(table, [other["name"] for other in tables[:number]], milestones):
            raise field_error(path, [TOOLS, number, *place], problem)
    code = files.tree(TOOLS, but=(TOOLS_FILE, STATE))
    since = [(milestones.index(table.get("from_milestone", milestones[0])), _tool(table, code)) for table in tables]
    return Toolset(
        {name: tuple(tool for first, tool in since if first <= at) for at, name in enumerate(milestones)},
        files.tree(f"{TOOLS}/{STATE}"),
        (msgspec.json.encode(tables, order="sorted"),),
    )


def _tool(table: dict[str, Any], code: Tree) -> Tool:
    # An argument that the tool ignores could still sway whoever approves the call, so none is taken unasked.
    arguments = {"type": "object", "properties": {}, "additionalProperties": False} | table["input"]
    contract = msgspec.convert(table | {"input": arguments}, Contract, strict=False)
    return Tool(contract, table["run"], code, msgspec.convert(table.get("faults", ()), tuple[Fault, ...], strict=False))


def _problems(
    table: dict[str, Any], earlier: Sequence[str], milestones: Sequence[str]
) -> Iterator[tuple[list[str | int], str]]:
    name, errors = table["name"], table.get("errors", {})
    if name in earlier or name in TAKEN_NAMES:
        yield ["name"], f"'{name}' is taken by {'another' if name in earlier else 'a built-in'} tool. Rename it."
    if (first := table.get("from_milestone", milestones[0])) not in milestones:
        yield ["from_milestone"], f"there is no milestone '{first}'. {suggest(first, milestones)}"
    for part in ("input", "output"):
        yield from (([part, *place], problem) for place, problem in flaws_in(table[part]))
    if table["input"].get("type", "object") != "object":
        yield ["input", "type"], 'arguments have names, so it must be "object". Put the value under `properties`.'
    for keyword in sorted(table["input"].keys() & {"allOf", "anyOf", "oneOf", "not", "enum"}):
        yield ["input", keyword], "not every model API takes this at the top of a schema. Move it into a property."
    for code in sorted(errors.keys() & set(Code)):
        yield ["errors", code], "Milepost gives this error itself. Rename it."
    for number, fault in enumerate(table.get("faults", ())):
        if fault["error"] not in errors:
            remedy = suggest(fault["error"], errors) if errors else "Add it there."
            yield ["faults", number, "error"], f"'{fault['error']}' is not among the tool's `errors`. {remedy}"
        if ("rate" in fault) == ("calls" in fault):
            yield ["faults", number], "give either `rate` or `calls`."
