"""What the model is told. A change here changes what is measured."""

import json
from functools import cache
from importlib.resources import files

from milepost.harness.agents.llm.turns import Json


@cache
def prompt(name: str) -> str:
    return files(__name__).joinpath(f"{name}.md").read_text(encoding="utf-8").strip()


@cache
def tool_schemas() -> tuple[Json, ...]:
    return tuple(json.loads(files(__name__).joinpath("tools.json").read_bytes()))
