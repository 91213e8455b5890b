"""One SPEC, with whatever its settings file adds."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, get_origin

import msgspec
from msgspec import inspect

from milepost.harness.gateway.access import Access, GatewaySettings, Route
from milepost.harness.gateway.endpoint import BUILT_IN, Provider, find_endpoint
from milepost.records.errors import InputError, suggest

Settings = TypeVar("Settings", bound=msgspec.Struct)


@dataclass(frozen=True)
class Spec:
    origin: str  # the option or file, for messages
    argument: str  # what follows `KIND:`
    settings: Mapping[str, Any] = field(default_factory=dict)
    providers: Mapping[str, Provider] = field(default_factory=dict)
    folder: Path = Path()  # what its paths are relative to
    on_workers: bool = False  # so that addresses and keys are for them to find

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.origin}: {problem}")

    @property
    def head(self) -> str:
        """The argument less the `,NAME=VALUE` settings that follow it."""
        return self.argument.partition(",")[0].strip()

    @property
    def tail(self) -> str:
        return self.argument.partition(",")[2]

    def given(self, inline: str = "") -> dict[str, Any]:
        """The file's settings, with `NAME=VALUE,...` laid over them."""
        pairs: dict[str, str] = {}
        for pair in filter(None, map(str.strip, inline.split(","))):
            name, _, value = map(str.strip, pair.partition("="))
            if not value:
                raise self.error(f"'{pair}' is not NAME=VALUE. Give the setting a value, or leave it out.")
            if name in pairs:
                raise self.error(f"{name} is set twice. Keep one.")
            pairs[name] = value
        return {**self.settings, **pairs}

    def read(self, kind: type[Settings], inline: str = "") -> Settings:
        """A list may be written as words with spaces between them."""
        types = {each.name: each.type for each in msgspec.structs.fields(kind)}
        values = {}
        for name, value in self.given(inline).items():
            if name not in types:
                raise self.error(f"'{name}' is not a setting. {suggest(name, types)}")
            listed = value.split() if isinstance(value, str) and get_origin(types[name]) is tuple else value
            try:
                values[name] = msgspec.convert(listed, types[name], strict=False)
            except msgspec.ValidationError:
                wanted = _in_words(inspect.type_info(types[name]))
                raise self.error(f"{name} can't be {repr(value)[:80]}. Give {wanted}.") from None
        return kind(**values)

    def route(self, name: str, usual_provider: str | None = None) -> Route:
        """`name` is PROVIDER/MODEL, or just MODEL where there is a usual provider."""
        providers = BUILT_IN | dict(self.providers)
        provider, _, model = name.partition("/")
        if usual_provider and provider not in providers:
            provider, model = usual_provider, name
        if not model:
            raise self.error(f"name the model as PROVIDER/MODEL, where PROVIDER is one of: {', '.join(providers)}.")
        if provider not in providers:
            raise self.error(
                f"'{provider}' is not a provider. {suggest(provider, providers)} "
                "For another server that speaks Chat Completions, write openai/MODEL and set OPENAI_BASE_URL."
            )
        environment = None if self.on_workers else os.environ
        return Route(provider, model, find_endpoint(provider, providers[provider], environment))

    def access(self, settings: GatewaySettings, *routes: Route) -> Access:
        """To these models, and to the `other_models` in its settings."""
        others = [self.route(name, routes[0].provider if routes else None) for name in settings.other_models]
        return Access(tuple(dict.fromkeys([*routes, *others])), settings)


def _in_words(kind: inspect.Type) -> str:
    match kind:
        case inspect.UnionType():
            return _in_words(kind.types[0])
        case inspect.IntType() | inspect.FloatType():
            number = "a whole number" if isinstance(kind, inspect.IntType) else "a number"
            start = f" from {kind.ge:,g}" if kind.ge is not None else ""
            return number + start + (f" to {kind.le:,.10g}" if kind.le is not None else "")
        case inspect.BoolType():
            return "true or false"
        case inspect.LiteralType():
            return f"one of: {', '.join(map(str, kind.values))}"
        case inspect.VarTupleType():
            return "a list of names"
    return "text"
