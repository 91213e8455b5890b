"""`llm:PROVIDER/MODEL`: the built-in tool loop."""

import os
from functools import cache

from milepost.harness.agents.llm.agent import LlmAgent
from milepost.harness.agents.llm.client import Client
from milepost.harness.agents.llm.endpoint import Endpoint, find_endpoint
from milepost.harness.agents.llm.settings import Provider, Settings, parse_settings
from milepost.harness.agents.llm.window import Window, find_window
from milepost.harness.agents.llm.wire import Wire
from milepost.harness.agents.protocol import AgentKind, Assignment
from milepost.harness.pricing import ServedModel

__all__ = ["parse"]


def parse(argument: str) -> AgentKind:
    settings = parse_settings(argument)
    endpoint = find_endpoint(settings.provider, os.environ)
    model = ServedModel(settings.name, endpoint.base_url)
    wire = _wire(settings, endpoint)

    @cache  # every trial of a run gets the same window
    def window() -> Window:
        return find_window(settings, model, wire)

    def create(assignment: Assignment) -> LlmAgent:
        return LlmAgent(Client(wire, endpoint, model, assignment.rates, settings), window())

    return AgentKind(create, warnings=lambda rates: [*model.price_warnings(rates), *window().warnings])


def _wire(settings: Settings, endpoint: Endpoint) -> Wire:
    """Each SDK takes a second to import, so only the one in use is loaded."""
    if settings.provider is Provider.OPENAI:
        from milepost.harness.agents.llm.openai_chat import OpenAIChat

        return OpenAIChat(settings, endpoint)
    from milepost.harness.agents.llm.anthropic_messages import AnthropicMessages

    return AnthropicMessages(settings, endpoint)
