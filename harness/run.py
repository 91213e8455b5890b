"""Runs every trial of a run, several at a time, and records each as it ends."""

import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import Protocol

from milepost.harness.agents import parse_agents
from milepost.harness.agents.protocol import Assignment
from milepost.harness.bench import Bench
from milepost.harness.checks.judge import BrokenCheckError, Judge
from milepost.harness.errors import HarnessError
from milepost.harness.journal import Journal
from milepost.harness.planning import Slot, describe, lay_out
from milepost.harness.rates import load_rates
from milepost.harness.review import Review
from milepost.harness.sandboxes.sandbox import Sandbox
from milepost.harness.settings import Settings, default_jobs
from milepost.harness.stage import Stage, set_stage
from milepost.harness.supervisors import SUPERVISORS
from milepost.harness.tasks.task import Task
from milepost.harness.trial import Trial
from milepost.harness.workspace import Workspace
from milepost.harness.workspaces.checkpoints import Checkpoints
from milepost.harness.workspaces.store import Store
from milepost.records.events import Event, SandboxClosed, TrialEnded, TrialStarted
from milepost.records.plan import Plan
from milepost.records.rates import Rates
from milepost.records.record import Outcome, Record
from milepost.records.run_folder import CHECKPOINTS, OBJECTS, TRIALS, RunWriter, require_unused
from milepost.records.summary import summarize


class Watcher(Protocol):
    """Follows a run. `on_event` is called from many threads."""

    def note(self, text: str) -> None: ...

    def on_start(self, plan: Plan, rates: Rates) -> None: ...

    def on_event(self, event: Event) -> None: ...

    def on_record(self, record: Record) -> None: ...


def run(settings: Settings, watcher: Watcher) -> None:
    """All input is checked before anything is written."""
    require_unused(settings.out)
    agents = parse_agents(settings.agents)
    rates = load_rates(settings.rates)
    trusted = all(agent.kind.label for agent in agents)
    with set_stage(settings.selection, settings.sandbox, trusted=trusted, out=[settings.out]) as stage:
        for warning in dict.fromkeys(warning for agent in agents for warning in agent.kind.warnings(rates)):
            watcher.note(f"Warning: {warning}")
        stage.prepare(watcher.note)
        slots = lay_out(stage.tasks, agents, settings.attempts)
        plan = describe(settings, stage, slots, rates)
        writer = RunWriter(settings.out, plan)
        watcher.on_start(plan, rates)
        runner = TrialRunner(settings, stage, Store(settings.out / OBJECTS, stage.store), rates, watcher)
        # Its threads are daemons, so Ctrl-C need not wait for a model to reply.
        with ThreadPool(min(settings.jobs or default_jobs(), len(slots))) as pool:
            for record in pool.imap_unordered(runner.run, slots):
                writer.append([record])
                watcher.on_record(record)


@dataclass(frozen=True)
class TrialRunner:
    settings: Settings
    stage: Stage
    store: Store
    rates: Rates
    watcher: Watcher

    def run(self, slot: Slot) -> Record:
        journal = Journal(self.settings.out / TRIALS / slot.id, self.watcher.on_event)
        journal.log(TrialStarted(trial_id=slot.id, started=datetime.now(UTC)))
        try:
            ended = self._play(slot, journal)
        except HarnessError as error:
            ended = TrialEnded(outcome=Outcome.ERROR, reason=str(error))
            if isinstance(error, BrokenCheckError):
                journal.attach("error.log", error.output)
        except Exception as error:  # a fault of ours costs one trial, not the run
            ended = TrialEnded(outcome=Outcome.ERROR, reason=f"Milepost failed: {error!r}")
            journal.attach("error.log", traceback.format_exc())
        journal.log(ended)
        return summarize(
            slot.heading(self.settings, self.stage.backend.name),
            [milestone.id for milestone in slot.task.milestones],
            journal.events,
            self.rates,
            metered=slot.agent.kind.metered or self.stage.backend.isolated,
        )

    def _play(self, slot: Slot, journal: Journal) -> TrialEnded:
        task = slot.task
        limits = self.settings.limits_for(task)
        reference = self.stage.references[task.id]
        supervisor = SUPERVISORS[self.settings.supervisor](task)
        agent = slot.agent.kind.create(Assignment(task, slot.attempt, self.rates, self.settings.selection.seeds))
        open_sandbox = partial(self._metered_sandbox, task, journal)
        with open_sandbox() as sandbox:
            workspace = Workspace(
                sandbox, Checkpoints(journal.folder / CHECKPOINTS, self.store), journal, task.workspace
            )
            bench = Bench(workspace, supervisor, journal, limits)
            review = Review(workspace, Judge(reference, open_sandbox), reference, journal)
            return Trial(task, limits, agent, supervisor, workspace, bench, review, journal).play()

    @contextmanager
    def _metered_sandbox(self, task: Task, journal: Journal) -> Iterator[Sandbox]:
        opened = time.monotonic()
        try:
            with self.stage.open_sandbox(task, self.store) as sandbox:
                yield sandbox
        finally:
            journal.log(SandboxClosed(seconds=time.monotonic() - opened))
