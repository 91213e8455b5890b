"""Agents, and the `[NAME=]SPEC` that names one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module, metadata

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
ENTRY_POINTS = "milepost.agents"


@dataclass(frozen=True)
class NamedAgent:
    name: str
    spec: str
    kind: AgentKind


def parse_agents(options: Sequence[str]) -> list[NamedAgent]:
    agents: dict[str, NamedAgent] = {}
    for agent in map(_parse, options):
        if agents.setdefault(agent.name, agent) is not agent:
            raise InputError(f"--agent: two agents are called '{agent.name}'. Name one by writing NAME=SPEC.")
    return list(agents.values())


def _parse(option: str) -> NamedAgent:
    # An equals sign after `kind:` belongs to the spec, as in `simulated:skill=0.9`.
    named = option.partition(":")[0] not in AGENT_KINDS and re.fullmatch(r"([^=]+)=(.*)", option, re.DOTALL)
    name, spec = named.groups() if named else (option, option)
    kind, _, argument = spec.partition(":")
    return NamedAgent(name, spec, _kind(kind, Spec(f"--agent {spec}", argument)))


def _kind(kind: str, spec: Spec) -> AgentKind:
    found: AgentKind
    if kind in AGENT_KINDS:
        found = import_module(AGENT_KINDS[kind]).parse(spec)
    elif kind in (plug_ins := metadata.entry_points(group=ENTRY_POINTS)).names:
        found = import_module(AGENT_KINDS["python"]).from_entry_point(plug_ins[kind], spec)
    else:
        raise spec.error(f"there is no agent '{kind}'. {suggest(kind, [*AGENT_KINDS, *plug_ins.names])}")
    return found
