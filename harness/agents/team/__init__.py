"""`team:PROVIDER/MODEL`: a planner, executors, reviewers, a recorder and an integrator."""

from dataclasses import replace

from milepost.harness.agents.llm.window import Windows
from milepost.harness.agents.protocol import AgentKind, Assignment
from milepost.harness.agents.spec import Spec
from milepost.harness.agents.team.agent import Team
from milepost.harness.agents.team.settings import ROLES, TeamSettings
from milepost.harness.agents.team.staff import Staff
from milepost.harness.agents.team.state import Memory

__all__ = ["parse"]


def parse(spec: Spec) -> AgentKind:
    settings = spec.read(TeamSettings, spec.tail)
    routes = {role: spec.route(getattr(settings, role) or spec.head) for role in ROLES}
    models = list(dict.fromkeys(routes.values()))
    settings.check_against(spec, models)
    windows = Windows(settings, models)

    def create(assignment: Assignment) -> Team:
        return Team(Staff(settings, routes, windows.by_route, Memory(assignment.folder, assignment.disk)))

    return AgentKind(
        create,
        access=replace(spec.access(settings, *models), logs_own_tools=True),
        warnings=windows.warnings,
    )
