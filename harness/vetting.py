"""Holds a run's agents and tasks against the machine that is to run them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from milepost.harness.agents import NamedAgent
from milepost.harness.gateway.access import Route
from milepost.harness.policy.load import Controls
from milepost.harness.sandboxes.protocol import Backend
from milepost.harness.settings import Settings
from milepost.harness.tasks.task import Task
from milepost.records.errors import InputError
from milepost.records.rates import Rates

UNSEEN = "the agent ran outside a sandbox, where its model calls can't be seen"


@dataclass(frozen=True)
class Brief:
    """What the user chose, with its files read."""

    settings: Settings
    rates: Rates
    controls: Controls
    agents: Sequence[NamedAgent]

    @property
    def routes(self) -> list[Route]:
        own = (route for agent in self.agents for route in agent.kind.access.routes)
        return list(dict.fromkeys((*own, *self.controls.routes.values())))

    @property
    def is_trusted(self) -> bool:
        return all(agent.kind.label and not agent.kind.runs_in_sandbox for agent in self.agents)


def vet(brief: Brief, tasks: Sequence[Task], backend: Backend) -> list[str]:
    """Raises for what would make a number wrong, and gives what the user should know."""
    return [warning for agent in brief.agents for warning in _vet(agent, brief, tasks, backend)]


def why_unmetered(agent: NamedAgent, backend: Backend) -> str | None:
    unseen = agent.kind.runs_in_sandbox and not agent.kind.label and not backend.isolated
    return agent.kind.unmetered_because or (UNSEEN if unseen else None)


def _vet(agent: NamedAgent, brief: Brief, tasks: Sequence[Task], backend: Backend) -> Iterator[str]:
    kind, settings, rates, controls = agent.kind, brief.settings, brief.rates, brief.controls
    for task in tasks if kind.layer else ():
        if why := backend.lacks(task.spec.environment, kind.layer):
            raise InputError(f"--agent {agent.name} can't run in the {backend.name} sandbox: {why}.")
    caps = [settings.run_caps, *(settings.caps_for(task) for task in tasks)]
    limits_dollars = any(cap.usd for cap in caps)
    limits_spend = limits_dollars or any(cap.tokens for cap in caps)
    conservative = controls.routes.get("conservative")
    if conservative and any(route.endpoint.dialect != conservative.endpoint.dialect for route in kind.access.routes):
        raise InputError(
            f"{settings.policy}: models.conservative: {conservative.name} speaks another API than "
            f"{agent.name}'s model, so it can't take its place. Name a model of the same API."
        )
    for route in (*kind.access.routes, *controls.routes.values()):
        unpriced = route.served.price_warnings(rates)
        if unpriced and limits_dollars:
            raise InputError(f"A dollar limit needs a price. {unpriced[0]} Or limit tokens in place of dollars.")
        yield from unpriced
    if limits_spend and kind.access.settings.hosted_tools:
        raise InputError(
            f"--agent {agent.name}: a call that uses hosted_tools has no highest cost, so a limit on dollars or tokens "
            "could be passed. Leave out one or the other."
        )
    if limits_spend and (why := why_unmetered(agent, backend)):
        yield f"For {agent.name}, limits hold only for calls through the gateway: {why}."
    yield from kind.warnings()
