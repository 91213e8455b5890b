"""Third-party agent programs. Each is an agent file with a `[program]` table; those in this folder are built in."""

import hashlib
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from milepost.harness.agents.command import launch
from milepost.harness.agents.protocol import AgentKind, FullBench, Round
from milepost.harness.agents.spec import Spec
from milepost.harness.gateway.access import GatewaySettings, Positive, ResultPatterns
from milepost.harness.gateway.endpoint import Dialect
from milepost.harness.sandboxes.protocol import Layer
from milepost.records.record import Claim

PROMPT = Path(__file__).with_name("prompt.md")
WORD = re.compile(r"[A-Za-z0-9][\w.+-]*", re.ASCII)


class Program(msgspec.Struct, frozen=True, kw_only=True):
    """A `[program]` table."""

    start: str
    resume: str | None = None
    can_resume: str | None = None
    setup: str = ""
    install: str = ""
    version: str | None = None
    model: str = ""
    provider: str | None = None
    api: Dialect | None = None
    env: dict[str, str] = {}
    results: ResultPatterns = ResultPatterns()


class Settings(GatewaySettings, frozen=True, kw_only=True):
    version: str | None = None
    effort: str | None = None
    window: Positive | None = None


@dataclass(frozen=True)
class ProgramAgent:
    program: Program
    env: Mapping[str, str]
    prompt: str

    def work(self, current: Round, bench: FullBench) -> Claim | None:
        program = self.program
        # The sandbox is asked, since the agent may have removed its own conversation.
        if program.resume and program.can_resume and not bench.act(None, program.can_resume, env=self.env).status:
            command, message = program.resume, current.message
        else:
            command, message = program.start, f"{current.briefing.rstrip()}\n\n{self.prompt}"
        return launch(f"{program.setup}\n{command}", message, self.env, current, bench)[1]


def make_kind(name: str, program: Program, spec: Spec) -> AgentKind:
    """The argument of `spec` is the model alone."""
    settings = spec.read(Settings)
    _check(name, program, settings, spec)
    route = spec.route(spec.argument, program.provider)
    if program.api not in (None, route.endpoint.dialect):
        raise spec.error(
            f"{name} speaks only the {program.api} API, and the provider '{route.provider}' does not. "
            f'Choose a provider with api = "{program.api}".'
        )
    version = settings.version or program.version or ""
    env = program.env | {
        "MILEPOST_MODEL": route.model,
        "MILEPOST_API": route.endpoint.dialect,
        "MILEPOST_EFFORT": (settings.effort or "").lower(),
        "MILEPOST_WINDOW": str(settings.window or ""),
    }
    agent = ProgramAgent(program, env, PROMPT.read_text().strip())
    script = f"export MILEPOST_VERSION={shlex.quote(version)}\n{program.install}"
    return AgentKind(
        lambda assignment: agent,
        access=replace(spec.access(settings, route), results=program.results),
        layer=Layer(name=name, script=script) if program.install else None,
        runs_in_sandbox=True,
        version=f"{version} {hashlib.sha256(agent.prompt.encode()).hexdigest()[:8]}".strip(),
    )


def _check(name: str, program: Program, settings: Settings, spec: Spec) -> None:
    if not spec.argument:
        raise spec.error(f"{name} needs a model. Add :MODEL to its name, or `model` to its [program] table.")
    commands = f"{program.setup} {program.start}"
    for setting, reader in {"version": program.install, "effort": commands, "window": commands}.items():
        if (value := getattr(settings, setting)) is None:
            continue
        if not WORD.fullmatch(str(value)):
            raise spec.error(f"{setting} can't be {value[:80]!r}. Give one word of letters, digits, dots and dashes.")
        if (variable := f"MILEPOST_{setting.upper()}") not in reader:
            raise spec.error(f"{setting} would have no effect, as {name} never reads ${variable}. Leave it out.")
