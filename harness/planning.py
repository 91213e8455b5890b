"""Lays out a run: which trials there will be, and what is known of each before it starts."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import product
from pathlib import Path

import msgspec

from milepost.harness.agents import NamedAgent
from milepost.harness.digests import digest_of_settings
from milepost.harness.gateway.access import GatewaySettings
from milepost.harness.rates import load_rates
from milepost.harness.settings import Settings
from milepost.harness.stage import Stage
from milepost.harness.tasks.given import given_digest
from milepost.harness.tasks.task import Task
from milepost.records.plan import Options, Plan, PlannedAgent, PlannedTask, PlannedTrial
from milepost.records.policy import Policy
from milepost.records.rates import Rates
from milepost.records.record import Budget, Outcome, Record
from milepost.records.run_folder import current_versions
from milepost.records.text import file_name


@dataclass(frozen=True)
class Slot:
    id: str
    task: Task
    agent: NamedAgent
    attempt: int
    budget: Budget | None

    def heading(self, settings: Settings, sandbox: str, policy_digest: str | None) -> Record:
        spec, limits = self.task.spec, settings.limits_for(self.task)
        return Record(
            trial_id=self.id,
            task_id=spec.id,
            task_digest=self.task.digest,
            family=spec.family,
            workload=spec.workload,
            seed=spec.seed,
            dimensions=spec.dimensions,
            scale=spec.scale,
            figures=spec.figures,
            milestone_count=len(spec.milestones),
            human_minutes=spec.human_minutes,
            agent=self.agent.name,
            agent_spec=self.agent.spec,
            agent_label=self.agent.kind.label,
            attempt=self.attempt,
            supervisor=settings.supervisor,
            policy_digest=policy_digest,
            sandbox=sandbox,
            step_limit=limits.steps,
            seconds_limit=limits.seconds,
            token_limit=limits.tokens,
            cost_limit=limits.usd,
            budget=self.budget,
            outcome=Outcome.ERROR,  # until its events say otherwise
        )


def lay_out(
    tasks: list[Task], agents: list[NamedAgent], attempts: int, budget: Callable[[Task, str], Budget | None]
) -> list[Slot]:
    """Attempt by attempt and task by task, so that a run cut short has treated its agents alike.

    The longest tasks go first, so that the run doesn't end waiting on one of them alone.
    """
    longest_first = sorted(tasks, key=lambda task: -len(task.milestones))
    slots = []
    for attempt, task, agent in product(range(1, attempts + 1), longest_first, agents):
        # File names lose case and punctuation, so a digest keeps the ids apart.
        digest = hashlib.sha256(repr((task.id, agent.name)).encode()).hexdigest()[:8]
        name = f"{file_name(task.id)}_{file_name(agent.name)[:30]}_{attempt}_{digest}"
        slots.append(Slot(name, task, agent, attempt, budget(task, agent.name)))
    return slots


def describe(settings: Settings, stage: Stage, slots: list[Slot], rates: Rates, policy: Policy) -> Plan:
    agents = {slot.agent.name: slot.agent for slot in slots}.values()
    planned_agents = tuple(map(planned_agent, agents))
    # What could change a record. --jobs and --attempts can't.
    deciding = [
        planned_agents,
        settings.selection.seeds,
        settings.supervisor,
        policy,
        rates,
        {slot.task.id: slot.budget for slot in slots},
        settings.trial_caps,
    ]
    defaults = load_rates()
    return Plan(
        created=datetime.now(UTC),
        versions=current_versions() | {"sandbox": stage.backend.describe()},
        command=settings.command,
        notes=tuple(stage.warnings),
        options=Options(
            folder=os.path.relpath(Path.cwd(), settings.out.resolve()),
            targets=tuple(settings.selection.targets),
            workloads=tuple(settings.selection.workloads),
            seeds=tuple(settings.selection.seeds),
            network=settings.selection.network,
            attempts=settings.attempts,
            jobs=settings.jobs,
            retries=settings.retries,
            cluster=settings.cluster,
            run_caps=settings.run_caps,
            trial_caps=settings.trial_caps,
            requests_per_minute=settings.requests_per_minute,
            policy=str(settings.policy) if settings.policy else None,
        ),
        supervisor=settings.supervisor,
        sandbox=stage.backend.name,
        policy=policy if settings.policy else None,
        rates=rates,
        rates_are_defaults=(rates.people, rates.machine) == (defaults.people, defaults.machine),
        settings_digest=digest_of_settings(deciding),
        suites=tuple(stage.suites),
        tasks=tuple(map(_planned_task, stage.tasks)),
        agents=planned_agents,
        trials=tuple(
            PlannedTrial(
                id=slot.id, task_id=slot.task.id, agent=slot.agent.name, attempt=slot.attempt, budget=slot.budget
            )
            for slot in slots
        ),
    )


def planned_agent(agent: NamedAgent) -> PlannedAgent:
    """The digest leaves out addresses, keys and patience, which may be put right before a run is resumed."""
    kind, models = agent.kind, tuple(route.name for route in agent.kind.access.routes)
    usual = GatewaySettings()
    settings = msgspec.structs.replace(kind.access.settings, retries=usual.retries, timeout=usual.timeout)
    return PlannedAgent(
        name=agent.name,
        spec=agent.spec,
        label=kind.label,
        digest=digest_of_settings([agent.spec, kind.version, kind.layer, models, settings]),
        models=models,
        install=kind.layer.script if kind.layer else None,
    )


def _planned_task(task: Task) -> PlannedTask:
    return PlannedTask(
        id=task.id,
        digest=task.digest,
        given_digest=given_digest(task),
        family=task.spec.family,
        workload=task.spec.workload,
        seed=task.spec.seed,
        dimensions=task.spec.dimensions,
        milestone_count=len(task.milestones),
    )
