"""Gathers what one trial needs, plays it from wherever it stands, and makes its record."""

import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from math import fsum

from milepost.harness.agents.protocol import Agent, Assignment, Finishing
from milepost.harness.bench import Kit
from milepost.harness.checks.judge import BrokenCheckError, Judge
from milepost.harness.errors import HarnessError, RunPausedError
from milepost.harness.gateway.on_demand import GatewayOnDemand
from milepost.harness.gateway.port import Port
from milepost.harness.journal import Journal
from milepost.harness.limits.allowance import Allowance
from milepost.harness.limits.ledger import spent_in
from milepost.harness.limits.run_limits import RunLimits
from milepost.harness.place import Place, place_in
from milepost.harness.planning import Slot
from milepost.harness.player import Player
from milepost.harness.preparation import why_unmetered
from milepost.harness.review import Review
from milepost.harness.sandboxes.protocol import Layer
from milepost.harness.sandboxes.sandbox import Sandbox
from milepost.harness.settings import Settings
from milepost.harness.stage import Stage
from milepost.harness.supervisors import SUPERVISORS
from milepost.harness.supervisors.protocol import Supervisor
from milepost.harness.tasks.task import Task
from milepost.harness.trial import Trial
from milepost.harness.watcher import Watcher
from milepost.harness.workspace import Workspace
from milepost.harness.workspaces.checkpoints import Checkpoints
from milepost.harness.workspaces.store import Store
from milepost.records import events as e
from milepost.records.events import InterventionKind, LoggedEvent
from milepost.records.history import events_of, in_force, lost_calls
from milepost.records.rates import Rates
from milepost.records.record import MilestoneStatus, Outcome, Record
from milepost.records.run_folder import CHECKPOINTS, TRIALS
from milepost.records.summary import summarize


@dataclass(frozen=True)
class TrialRunner:
    settings: Settings
    stage: Stage
    store: Store
    rates: Rates
    limits: RunLimits
    gateway: GatewayOnDemand
    watcher: Watcher

    def run(self, slot: Slot) -> Record | None:
        """None if the run paused first."""
        if self.limits.is_pausing():
            return None
        journal = Journal(self.settings.out / TRIALS / slot.id, self.watcher.on_event)
        # A trial may have ended just before the harness was killed, with no record yet.
        endings = events_of(in_force(journal.events), e.TrialEnded)
        if (not endings or endings[-1].outcome is Outcome.ERROR) and not self._sit(slot, journal):
            return None
        return summarize(
            slot.heading(self.settings, self.stage.backend.name),
            [milestone.id for milestone in slot.task.milestones],
            journal.events,
            self.rates,
            unmetered_because=why_unmetered(slot.agent, self.stage),
        )

    def _sit(self, slot: Slot, journal: Journal) -> bool:
        """Gives whether the trial ended."""
        for call in lost_calls(journal.events):
            journal.log(call)
        now = datetime.now(UTC)
        journal.log(e.TrialResumed(resumed=now) if journal.events else e.TrialStarted(trial_id=slot.id, started=now))
        agent = None
        ended: e.TrialEnded | e.TrialPaused
        try:
            seeds = self.settings.selection.seeds
            agent = slot.agent.kind.create(
                Assignment(slot.task, slot.attempt, slot.id, journal.folder, self.watcher.note, seeds)
            )
            ended = self._play(slot, agent, journal)
        except RunPausedError as pause:
            ended = e.TrialPaused(reason=str(pause))
        except HarnessError as error:
            ended = e.TrialEnded(outcome=Outcome.ERROR, reason=str(error))
            if self.stage.closed:  # its sandbox was taken from it
                ended = e.TrialPaused(reason="the run was interrupted")
            if isinstance(error, BrokenCheckError):
                journal.attach("error.log", error.output)
        except Exception as error:  # a fault of ours costs one trial, not the run
            ended = e.TrialEnded(outcome=Outcome.ERROR, reason=f"Milepost failed: {error!r}")
            journal.attach("error.log", traceback.format_exc())
        journal.log(ended)
        if isinstance(agent, Finishing):
            agent.finish()
        return isinstance(ended, e.TrialEnded)

    def _play(self, slot: Slot, agent: Agent, journal: Journal) -> e.TrialEnded:
        task, kind = slot.task, slot.agent.kind
        log = in_force(journal.events)
        place = place_in(log)
        journal.listeners.append(place.follow)
        limits = self.settings.limits_for(task)
        worked = fsum(event.seconds for event in events_of(log, e.AgentWorked))
        allowance = Allowance(self.limits, self.settings.caps_for(task), spent_in(log, with_lost=False), worked)
        reference = self.stage.references[task.id]
        supervisor = self._supervisor(task, log)
        agents_sandbox = partial(self._metered_sandbox, task, journal, kind.layer)
        with agents_sandbox() as sandbox:
            workspace = Workspace(sandbox, Checkpoints(journal.folder / CHECKPOINTS, self.store), journal)
            self._furnish(workspace, task, place, log)
            port = Port(self.gateway, kind.access, allowance, journal)
            kit = Kit(workspace, supervisor, journal, allowance, self.store, port, agents_sandbox)
            player = Player(agent, kit, next(iter(events_of(log, e.AgentStopped)), None))
            judge = Judge(reference, partial(self._metered_sandbox, task, journal, None))
            review = Review(workspace, judge, reference, journal)
            needs_recap = bool(events_of(log, e.StepTaken))
            return Trial(task, limits, player, supervisor, workspace, review, journal, place, needs_recap).play()

    def _supervisor(self, task: Task, log: list[LoggedEvent]) -> Supervisor:
        """It hears the earlier sittings' questions again, since one that is repeated is needless."""
        supervisor = SUPERVISORS[self.settings.supervisor](task)
        place = Place()
        for line in log:
            place.follow(line.event)
            if isinstance(line.event, e.Intervened) and line.event.kind is InterventionKind.ANSWER:
                supervisor.answer(line.event.request or "", task.milestones[len(place.ended)])
        return supervisor

    def _furnish(self, workspace: Workspace, task: Task, place: Place, log: list[LoggedEvent]) -> None:
        if not place.round:
            workspace.begin(task.workspace)
            return
        behind = task.milestones[: len(place.ended)]
        repaired = [one for one, status in zip(behind, place.ended, strict=True) if status is MilestoneStatus.REPAIRED]
        workspace.restore(
            events_of(log, e.Checkpointed)[-1].name,
            [milestone.id for milestone in behind],
            self.stage.references[task.id].checkpoints(repaired[-1]) if repaired else {},
            task.milestones[len(behind)],
        )

    @contextmanager
    def _metered_sandbox(self, task: Task, journal: Journal, layer: Layer | None) -> Iterator[Sandbox]:
        opened = time.monotonic()
        try:
            with self.stage.open_sandbox(task, self.store, layer) as sandbox:
                yield sandbox
        finally:
            journal.log(e.SandboxClosed(seconds=time.monotonic() - opened))
