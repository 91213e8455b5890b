"""Reads `PROVIDER/MODEL[,NAME=VALUE]...`."""

import re
from dataclasses import dataclass
from enum import StrEnum

from milepost.records.errors import InputError, suggest

_LEAST = {"window": 2048, "max_output": 1, "retries": 0, "timeout": 1}
_WORDS = ("effort", "thinking")


class Provider(StrEnum):
    OPENAI = "openai"
    ANTHROPIC = "anthropic"


@dataclass(frozen=True)
class Settings:
    provider: Provider
    model: str
    window: int | None
    max_output: int | None
    retries: int
    timeout: int
    effort: str | None
    thinking: str | None

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.model}"


def parse_settings(argument: str) -> Settings:
    try:
        return _settings(argument)
    except ValueError as error:
        raise InputError(f"--agent llm:{argument}: {error}") from None


def _settings(argument: str) -> Settings:
    name, *pairs = (part.strip() for part in argument.split(","))
    provider, _, model = name.partition("/")
    if not model:
        raise ValueError("write llm:PROVIDER/MODEL, where PROVIDER is openai or anthropic.")
    if provider not in list(Provider):
        raise ValueError(
            f"'{provider}' is not a provider. {suggest(provider, Provider)} "
            "For another server that speaks Chat Completions, write openai/MODEL and set OPENAI_BASE_URL."
        )
    options = _options(pairs)
    if "thinking" in options and provider != Provider.ANTHROPIC:
        raise ValueError("thinking is a setting for anthropic models. Use effort instead.")
    numbers = {key: _number(key, value) for key, value in options.items() if key in _LEAST}
    return Settings(
        Provider(provider),
        model,
        window=numbers.get("window"),
        max_output=numbers.get("max_output"),
        retries=numbers.get("retries", 6),
        timeout=numbers.get("timeout", 900),
        effort=options.get("effort"),
        thinking=options.get("thinking"),
    )


def _options(pairs: list[str]) -> dict[str, str]:
    options: dict[str, str] = {}
    for pair in pairs:
        key, _, value = (part.strip() for part in pair.partition("="))
        if not value:
            raise ValueError(f"'{pair}' is not NAME=VALUE. Write settings like window=32768.")
        if key not in (*_LEAST, *_WORDS):
            raise ValueError(f"'{key}' is not a setting. {suggest(key, (*_LEAST, *_WORDS))}")
        if key in options:
            raise ValueError(f"{key} is set twice. Keep one.")
        options[key] = value
    return options


def _number(key: str, value: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", value) or int(value) < _LEAST[key]:
        raise ValueError(f"{key} must be a whole number in up to 9 digits, and at least {_LEAST[key]}.")
    return int(value)
