"""`llm:PROVIDER/MODEL`: the built-in tool loop."""

from dataclasses import replace

from milepost.harness.agents.llm.client import Client
from milepost.harness.agents.llm.loop import Loop
from milepost.harness.agents.llm.role import lone_engineer
from milepost.harness.agents.llm.settings import Settings
from milepost.harness.agents.llm.window import Windows
from milepost.harness.agents.protocol import AgentKind
from milepost.harness.agents.spec import Spec

__all__ = ["parse"]


def parse(spec: Spec) -> AgentKind:
    settings = spec.read(Settings, spec.tail)
    route = spec.route(spec.head)
    settings.check_against(spec, [route])
    windows = Windows(settings, [route])
    return AgentKind(
        lambda assignment: Loop(lone_engineer(), Client(route, settings), windows.by_route[route]),
        access=replace(spec.access(settings, route), logs_own_tools=True),
        warnings=windows.warnings,
    )
