"""What the team's members are told. A change here changes what is measured."""

from milepost.harness.agents.llm import prompts
from milepost.harness.gateway.apis.api import Json


def prompt(name: str) -> str:
    return prompts.prompt(name, __name__)


def tools(*names: str) -> list[Json]:
    """The `llm` agent's tools, and those that end each role."""
    known = {tool["name"]: tool for tool in (*prompts.tool_schemas(), *prompts.tool_schemas(__name__))}
    return [known[name] for name in names]
