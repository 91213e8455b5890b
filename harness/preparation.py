"""Turns a user's settings into trials that are ready to run, or says why they can't be."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from milepost.harness.agents import parse_agents
from milepost.harness.budgets import Budgets, plan_budgets
from milepost.harness.checks import CHECK_KINDS
from milepost.harness.cluster import open_cluster
from milepost.harness.owner import Owner
from milepost.harness.planning import Slot, lay_out
from milepost.harness.policy.load import Controls, load_controls
from milepost.harness.sandboxes.protocol import Layer
from milepost.harness.sanitize.warning import warnings_about
from milepost.harness.settings import Settings
from milepost.harness.stage import Stage, set_stage
from milepost.harness.vetting import Brief, vet
from milepost.records.errors import suggest
from milepost.records.rates import Rates

if TYPE_CHECKING:
    from milepost.harness.cluster.coordinator import Cluster


@dataclass(frozen=True)
class Prepared(Brief):
    stage: Stage
    slots: list[Slot]
    cluster: "Cluster | None" = None

    @property
    def layers(self) -> list[Layer]:
        return [agent.kind.layer for agent in self.agents if agent.kind.layer]


@contextmanager
def prepare(
    settings: Settings, rates: Rates, note: Callable[[str], None], budgets: Budgets | None = None
) -> Iterator[Prepared]:
    agents = parse_agents(settings.agents, on_workers=bool(settings.cluster))
    brief = Brief(settings, rates, load_controls(settings.policy, on_workers=bool(settings.cluster)), agents)
    with ExitStack() as stack:
        cluster = None
        if settings.cluster:
            cluster = stack.enter_context(open_cluster(settings.cluster, settings.jobs, Owner.of(settings.out), note))
        stage = stack.enter_context(
            set_stage(
                settings.selection,
                partial(cluster.survey, brief) if cluster else settings.sandbox,
                trusted=brief.is_trusted,
                out=settings.out,
                note=note,
            )
        )
        budgets = budgets or plan_budgets(settings, stage.tasks, [agent.name for agent in agents], note)
        slots = lay_out(stage.tasks, agents, settings.attempts, budgets)
        for slot in slots:
            slot.agent.kind.admit(slot.task, slot.attempt)
        warnings = cluster.warnings if cluster else vet(brief, stage.tasks, stage.backend)
        for warning in dict.fromkeys([*warnings, *_idle_controls(brief.controls, stage), *warnings_about(stage.tasks)]):
            note(f"Warning: {warning}")
        yield Prepared(settings, rates, brief.controls, agents, stage, slots, cluster)


def _idle_controls(controls: Controls, stage: Stage) -> Iterator[str]:
    milestones = [milestone for task in stage.tasks for milestone in task.milestones]
    kinds = {check.spec.kind for milestone in milestones for check in milestone.checks}
    if "judge" not in controls.routes and any(CHECK_KINDS[kind].model_judged for kind in kinds):
        yield "Rubric checks are left out of the verdicts, since no --policy names a models.judge."
    offered = sorted({contract.name for milestone in milestones for contract in milestone.contracts})
    for name, category in controls.policy.categories.items():
        for tool in (tool for tool in category.tools if tool not in offered):
            yield f"The policy's category {name} names '{tool}', which no task here has. {suggest(tool, offered)}"
