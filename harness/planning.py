"""Lays out a run: which trials there will be, and what is known of each before it starts."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import product

import msgspec

from milepost.harness.agents import NamedAgent
from milepost.harness.rates import load_rates
from milepost.harness.settings import Settings
from milepost.harness.stage import Stage
from milepost.harness.tasks.task import Task
from milepost.records.plan import Plan, PlannedAgent, PlannedTask, PlannedTrial
from milepost.records.rates import Rates
from milepost.records.record import Outcome, Record
from milepost.records.run_folder import current_versions
from milepost.records.text import file_name


@dataclass(frozen=True)
class Slot:
    id: str
    task: Task
    agent: NamedAgent
    attempt: int

    def heading(self, settings: Settings, sandbox: str) -> Record:
        spec, limits = self.task.spec, settings.limits_for(self.task)
        return Record(
            trial_id=self.id,
            task_id=spec.id,
            task_digest=self.task.digest,
            family=spec.family,
            workload=spec.workload,
            seed=spec.seed,
            dimensions=spec.dimensions,
            milestone_count=len(spec.milestones),
            human_minutes=spec.human_minutes,
            agent=self.agent.name,
            agent_spec=self.agent.spec,
            agent_label=self.agent.kind.label,
            attempt=self.attempt,
            supervisor=settings.supervisor,
            sandbox=sandbox,
            step_limit=limits.steps,
            seconds_limit=limits.seconds,
            budget=settings.budget_for(self.task),
            outcome=Outcome.ERROR,  # until its events say otherwise
        )


def lay_out(tasks: list[Task], agents: list[NamedAgent], attempts: int) -> list[Slot]:
    """Attempt by attempt and task by task, so that a run cut short has treated its agents alike.

    The longest tasks go first, so that the run doesn't end waiting on one of them alone.
    """
    longest_first = sorted(tasks, key=lambda task: -len(task.milestones))
    slots = []
    for attempt, task, agent in product(range(1, attempts + 1), longest_first, agents):
        # File names lose case and punctuation, so a digest keeps the ids apart.
        digest = hashlib.sha256(repr((task.id, agent.name)).encode()).hexdigest()[:8]
        slots.append(
            Slot(f"{file_name(task.id)}_{file_name(agent.name)[:30]}_{attempt}_{digest}", task, agent, attempt)
        )
    return slots


def describe(settings: Settings, stage: Stage, slots: list[Slot], rates: Rates) -> Plan:
    agents = {slot.agent.name: slot.agent for slot in slots}.values()
    planned_agents = tuple(PlannedAgent(name=one.name, spec=one.spec, label=one.kind.label) for one in agents)
    # What could change a record. --jobs and --attempts can't.
    deciding = [
        planned_agents,
        settings.selection.seeds,
        settings.supervisor,
        rates,
        settings.budget_usd,
        settings.max_steps,
        settings.max_seconds,
    ]
    defaults = load_rates()
    return Plan(
        created=datetime.now(UTC),
        versions=current_versions() | {"sandbox": stage.backend.describe()},
        command=settings.command,
        supervisor=settings.supervisor,
        sandbox=stage.backend.name,
        rates=rates,
        rates_are_defaults=(rates.people, rates.machine) == (defaults.people, defaults.machine),
        settings_digest=f"sha256:{hashlib.sha256(msgspec.json.encode(deciding, order='sorted')).hexdigest()}",
        tasks=tuple(map(_planned_task, stage.tasks)),
        agents=planned_agents,
        trials=tuple(
            PlannedTrial(id=slot.id, task_id=slot.task.id, agent=slot.agent.name, attempt=slot.attempt)
            for slot in slots
        ),
    )


def _planned_task(task: Task) -> PlannedTask:
    return PlannedTask(
        id=task.id,
        digest=task.digest,
        family=task.spec.family,
        workload=task.spec.workload,
        seed=task.spec.seed,
        dimensions=task.spec.dimensions,
        milestone_count=len(task.milestones),
    )
