"""Agents, and the `[NAME=]SPEC` that names one."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module, metadata
from pathlib import Path

from milepost.harness.agents.protocol import AgentKind
from milepost.harness.agents.spec import Spec
from milepost.records.errors import InputError, suggest

# Each module has `parse(spec) -> AgentKind`.
AGENT_KINDS = {
    "reference": "milepost.harness.agents.reference",
    "noop": "milepost.harness.agents.noop",
    "simulated": "milepost.harness.agents.simulated",
    "command": "milepost.harness.agents.command",
    "llm": "milepost.harness.agents.llm",
    "manual": "milepost.harness.agents.manual",
    "replay": "milepost.harness.agents.replay",
    "python": "milepost.harness.agents.python",
    "team": "milepost.harness.agents.team",
}
MODEL_FIRST = ("llm", "team")  # the kinds whose argument begins with a model
PROGRAMS = {path.stem: path for path in sorted(Path(__file__).with_name("programs").glob("*.toml"))}
ENTRY_POINTS = "milepost.agents"


@dataclass(frozen=True)
class NamedAgent:
    name: str
    spec: str
    kind: AgentKind


def parse_agents(options: Sequence[str], *, on_workers: bool = False) -> list[NamedAgent]:
    agents: dict[str, NamedAgent] = {}
    for agent in (_parse(option, on_workers) for option in options):
        if agents.setdefault(agent.name, agent) is not agent:
            raise InputError(f"--agent: two agents are called '{agent.name}'. Name one by writing NAME=SPEC.")
    return list(agents.values())


def _parse(option: str, on_workers: bool) -> NamedAgent:
    name, equals, text = option.partition("=")
    # An equals sign after `kind:` belongs to the spec, as in `simulated:skill=0.9`.
    if not (name and equals) or (":" in name and (_names_an_agent(name) or not _names_an_agent(text))):
        name, text = "", option
    kind, _, argument = text.partition(":")
    found, usual_name = _resolve(kind, Spec(f"--agent {text}", argument, on_workers=on_workers))
    return NamedAgent(name or (usual_name and usual_name + text.removeprefix(kind)) or text, text, found)


def _resolve(kind: str, spec: Spec, within: tuple[Path, ...] = ()) -> tuple[AgentKind, str | None]:
    """Gives the name in its file too. `within` are the files that led here."""
    if kind in AGENT_KINDS:
        return import_module(AGENT_KINDS[kind]).parse(spec), None
    if kind in PROGRAMS or _is_file(kind):
        from milepost.harness.agents.agent_file import AgentFile

        path = PROGRAMS.get(kind) or spec.folder / os.path.expanduser(kind)
        file = AgentFile.read(path, spec)
        if path.resolve() in within:
            raise spec.error("this file leads back to itself. Have its `agent` name another agent.")
        if file.agent is None:
            return file.as_program(path, spec, shipped=kind in PROGRAMS), file.name
        inner = file.agent.partition(":")[0]
        passed_on = file.pass_on(path, spec, model_first=inner in (*MODEL_FIRST, *PROGRAMS) or _is_file(inner))
        found = _resolve(inner, passed_on, (*within, path.resolve()))[0]
        return replace(found, version=f"{found.version} {file.digest}".strip()), file.name
    if kind in (plug_ins := metadata.entry_points(group=ENTRY_POINTS)).names:
        return import_module(AGENT_KINDS["python"]).from_entry_point(plug_ins[kind], spec), None
    raise spec.error(f"there is no agent '{kind}'. {suggest(kind, [*AGENT_KINDS, *PROGRAMS, *plug_ins.names])}")


def _names_an_agent(text: str) -> bool:
    kind = text.partition(":")[0]
    ours = kind in AGENT_KINDS or kind in PROGRAMS or _is_file(kind)
    return ours or kind in metadata.entry_points(group=ENTRY_POINTS).names


def _is_file(kind: str) -> bool:
    return kind.lower().endswith(".toml")
