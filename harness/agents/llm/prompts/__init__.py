"""What the model is told. A change here changes what is measured."""

import json
from functools import cache
from importlib.resources import files

from milepost.harness.gateway.apis.api import Json


@cache
def prompt(name: str, package: str = __name__) -> str:
    return files(package).joinpath(f"{name}.md").read_text(encoding="utf-8").strip()


@cache
def tool_schemas(package: str = __name__) -> tuple[Json, ...]:
    return tuple(json.loads(files(package).joinpath("tools.json").read_bytes()))
