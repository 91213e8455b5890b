"""`llm:PROVIDER/MODEL`: the built-in tool loop."""

from dataclasses import replace
from functools import cache

from milepost.harness.agents.llm.client import Client
from milepost.harness.agents.llm.loop import Loop
from milepost.harness.agents.llm.role import lone_engineer
from milepost.harness.agents.llm.settings import Settings
from milepost.harness.agents.llm.window import Window, find_window
from milepost.harness.agents.protocol import AgentKind
from milepost.harness.agents.spec import Spec

__all__ = ["parse"]


def parse(spec: Spec) -> AgentKind:
    settings = spec.read(Settings, spec.tail)
    route = spec.route(spec.head)
    settings.check_against(spec, [route])

    @cache  # every trial of a run gets the same window
    def window() -> Window:
        return find_window(settings, route)

    return AgentKind(
        lambda assignment: Loop(lone_engineer(), Client(route, settings), window()),
        access=replace(spec.access(settings, route), logs_own_tools=True),
        warnings=lambda: list(window().warnings),
    )
