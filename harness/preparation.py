"""Turns a user's settings into trials that are ready to run, or says why they can't be."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from milepost.harness.agents import NamedAgent, parse_agents
from milepost.harness.budgets import Budgets, plan_budgets
from milepost.harness.checks import CHECK_KINDS
from milepost.harness.gateway.access import Route
from milepost.harness.planning import Slot, lay_out
from milepost.harness.policy.load import Controls, load_controls
from milepost.harness.sandboxes.protocol import Layer
from milepost.harness.sanitize.warning import warnings_about
from milepost.harness.settings import Settings
from milepost.harness.stage import Stage, set_stage
from milepost.records.errors import InputError, suggest
from milepost.records.rates import Rates

UNSEEN = "the agent ran outside a sandbox, where its model calls can't be seen"


@dataclass(frozen=True)
class Prepared:
    settings: Settings
    rates: Rates
    controls: Controls
    agents: Sequence[NamedAgent]
    stage: Stage
    slots: list[Slot]

    @property
    def routes(self) -> list[Route]:
        own = (route for agent in self.agents for route in agent.kind.access.routes)
        return list(dict.fromkeys((*own, *self.controls.routes.values())))

    @property
    def layers(self) -> list[Layer]:
        return [agent.kind.layer for agent in self.agents if agent.kind.layer]


@contextmanager
def prepare(
    settings: Settings, rates: Rates, note: Callable[[str], None], budgets: Budgets | None = None
) -> Iterator[Prepared]:
    agents = parse_agents(settings.agents)
    controls = load_controls(settings.policy)
    trusted = all(agent.kind.label and not agent.kind.runs_in_sandbox for agent in agents)
    with set_stage(settings.selection, settings.sandbox, trusted=trusted, out=[settings.out], note=note) as stage:
        budgets = budgets or plan_budgets(settings, stage.tasks, [agent.name for agent in agents], note)
        slots = lay_out(stage.tasks, agents, settings.attempts, budgets)
        for slot in slots:
            slot.agent.kind.admit(slot.task, slot.attempt)
        warnings = [warning for agent in agents for warning in _vet(agent, settings, rates, controls, stage)]
        for warning in dict.fromkeys([*warnings, *_idle_controls(controls, stage), *warnings_about(stage.tasks)]):
            note(f"Warning: {warning}")
        yield Prepared(settings, rates, controls, agents, stage, slots)


def why_unmetered(agent: NamedAgent, stage: Stage) -> str | None:
    unseen = agent.kind.runs_in_sandbox and not agent.kind.label and not stage.backend.isolated
    return agent.kind.unmetered_because or (UNSEEN if unseen else None)


def _idle_controls(controls: Controls, stage: Stage) -> Iterator[str]:
    milestones = [milestone for task in stage.tasks for milestone in task.milestones]
    kinds = {check.spec.kind for milestone in milestones for check in milestone.checks}
    if "judge" not in controls.routes and any(CHECK_KINDS[kind].model_judged for kind in kinds):
        yield "Rubric checks are left out of the verdicts, since no --policy names a models.judge."
    offered = sorted({contract.name for milestone in milestones for contract in milestone.contracts})
    for name, category in controls.policy.categories.items():
        for tool in (tool for tool in category.tools if tool not in offered):
            yield f"The policy's category {name} names '{tool}', which no task here has. {suggest(tool, offered)}"


def _vet(agent: NamedAgent, settings: Settings, rates: Rates, controls: Controls, stage: Stage) -> Iterator[str]:
    """Raises for what would make a number wrong, and yields what the user should know."""
    kind = agent.kind
    for task in stage.tasks if kind.layer else ():
        if why := stage.backend.lacks(task.spec.environment, kind.layer):
            raise InputError(f"--agent {agent.name} can't run in the {stage.backend.name} sandbox: {why}.")
    caps = [settings.run_caps, *(settings.caps_for(task) for task in stage.tasks)]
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
            raise InputError(f"A dollar limit needs a price. {unpriced[0]}")
        yield from unpriced
    if limits_spend and kind.access.settings.hosted_tools:
        raise InputError(
            f"--agent {agent.name}: a call that uses hosted_tools has no highest cost, so a limit on dollars or tokens "
            "could be passed. Leave out one or the other."
        )
    if limits_spend and (why := why_unmetered(agent, stage)):
        yield f"For {agent.name}, limits hold only for calls through the gateway: {why}."
    yield from kind.warnings()
