"""`FILE.toml[:MODEL,NAME=VALUE]`: an agent with its settings and providers, or a program, described in a file."""

import hashlib
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import msgspec

from milepost.harness.agents import programs
from milepost.harness.agents.protocol import AgentKind
from milepost.harness.agents.spec import Spec
from milepost.harness.gateway.endpoint import Provider
from milepost.records.settings_files import field_error, read_settings

SCHEMA = Path(__file__).with_name("agent.schema.json")


class AgentFile(msgspec.Struct, frozen=True, kw_only=True):
    """It has either `agent` or `program`."""

    name: str | None = None
    agent: str | None = None
    program: programs.Program | None = None
    settings: dict[str, Any] = {}
    providers: dict[str, Provider] = {}

    @classmethod
    def read(cls, path: Path, asked: Spec) -> Self:
        if not os.path.isfile(path):
            raise asked.error(f"there is no file {path}. Check the path.")
        file = msgspec.convert(read_settings(path, SCHEMA), cls)
        if file.agent and file.program:
            raise field_error(path, ["agent"], "there is a [program] table too. Keep one of the two.")
        if not (file.agent or file.program):
            raise field_error(path, ["agent"], 'missing. Add one, as in agent = "llm:PROVIDER/MODEL", or a [program].')
        for field, pattern in msgspec.structs.asdict(file.program.results).items() if file.program else ():
            try:
                re.compile(pattern or "")
            except (re.error, OverflowError, RecursionError) as error:
                problem = f"not a regular expression ({error}). Correct it."
                raise field_error(path, ["program", "results", field], problem) from None
        return file

    @property
    def digest(self) -> str:
        """Of what decides how the agent behaves. Its name, its keys and its pace don't."""
        providers = {name: (provider.api, provider.base_url) for name, provider in self.providers.items()}
        content = msgspec.json.encode([self.agent, self.program, self.settings, providers], order="sorted")
        return hashlib.sha256(content).hexdigest()[:12]

    def as_program(self, path: Path, asked: Spec, *, shipped: bool) -> AgentKind:
        assert self.program
        model, spec = self._under(path, asked)
        spec = replace(spec, origin=asked.origin if shipped else spec.origin, argument=model or self.program.model)
        kind = programs.make_kind(self.name or path.stem, self.program, spec)
        return replace(kind, version=f"{kind.version} {self.digest}")

    def pass_on(self, path: Path, asked: Spec, *, model_first: bool) -> Spec:
        """The spec for `agent`. What was asked of the file replaces what the file says."""
        assert self.agent
        kind, _, argument = self.agent.partition(":")
        model, spec = self._under(path, asked)
        if model and not model_first:
            spec = replace(spec, settings={**spec.settings, "model": model})
        if kind != "command":  # whose argument is shell text, commas and all
            replaced = asked.given(_split(asked.argument)[1])
            pieces = [piece for piece in argument.split(",") if piece.partition("=")[0].strip() not in replaced]
            argument = ",".join(pieces)
        if model and model_first:
            argument = f"{model},{_split(argument)[1]}".rstrip(",")
        return replace(spec, argument=argument)

    def _under(self, path: Path, asked: Spec) -> tuple[str, Spec]:
        """The model that was asked for, if any, and the file's settings and providers under those asked for."""
        model, inline = _split(asked.argument)
        settings = self.settings | asked.given(inline)
        origin = asked.origin if asked.argument else str(path)
        return model, Spec(origin, "", settings, self.providers | dict(asked.providers), path.parent, asked.on_workers)


def _split(argument: str) -> tuple[str, str]:
    """The model and the settings in `[MODEL][,NAME=VALUE]`."""
    head, _, tail = argument.partition(",")
    return ("", argument) if "=" in head else (head.strip(), tail)
