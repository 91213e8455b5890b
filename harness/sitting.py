"""Gathers what a trial needs for one sitting, and plays it from wherever it stands."""

import errno
import time
import traceback
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from math import fsum

from milepost.harness.agents.protocol import Agent, Assignment, Finishing
from milepost.harness.bench import Kit
from milepost.harness.checks.judge import BrokenCheckError, Judge
from milepost.harness.ending import INTERRUPTED, Ending
from milepost.harness.errors import HarnessError, RunPausedError, WritingStoppedError
from milepost.harness.gateway.access import Access
from milepost.harness.gateway.port import Port
from milepost.harness.journal import Journal
from milepost.harness.limits.allowance import Allowance
from milepost.harness.limits.ledger import Spend, spent_in
from milepost.harness.memory import Memory
from milepost.harness.place import place_in
from milepost.harness.planning import Slot
from milepost.harness.player import Player
from milepost.harness.policy.classifier import Classifier
from milepost.harness.policy.consultant import ModelConsultant
from milepost.harness.policy.holds import Holds
from milepost.harness.policy.oversight import Oversight
from milepost.harness.policy.risk import RiskGate
from milepost.harness.review import Review
from milepost.harness.sandboxes.protocol import Environment, Layer
from milepost.harness.sandboxes.sandbox import Sandbox
from milepost.harness.shared import Shared
from milepost.harness.supervisors import SUPERVISORS
from milepost.harness.supervisors.post import Post
from milepost.harness.supervisors.protocol import Supervisor
from milepost.harness.tools.switchboard import Switchboard
from milepost.harness.tools.toolbox import Toolbox
from milepost.harness.trial import Trial
from milepost.harness.workspace import Workspace
from milepost.records import events as e
from milepost.records.history import events_of, in_force, less_lost_work
from milepost.records.plan import Caps
from milepost.records.run_folder import CHECKPOINTS
from milepost.records.workspaces.checkpoints import Checkpoints


def sit(shared: Shared, slot: Slot) -> Ending:
    journal = shared.open_journal(slot)
    journal.begin_sitting()
    return play_out(shared, slot, journal)


def play_out(shared: Shared, slot: Slot, journal: Journal) -> Ending:
    """Whatever goes wrong, it writes down how the sitting ended, unless nothing can be written."""
    agent = None
    try:
        seeds = shared.ready.settings.selection.seeds
        agent = slot.agent.kind.create(
            Assignment(slot.task, slot.attempt, slot.id, journal.folder, shared.watcher.note, seeds, journal.disk)
        )
        ending = Ending(Sitting(shared, slot, journal).play(agent))
    except Exception as error:  # a fault of ours costs one trial, not the run
        ending = _ending_after(error, shared, journal)
    try:
        journal.log(ending.event)
    finally:
        if isinstance(agent, Finishing):
            agent.finish()
    return ending


def _ending_after(error: Exception, shared: Shared, journal: Journal) -> Ending:
    with suppress(WritingStoppedError):  # which the last event then meets too
        match error:
            case RunPausedError():
                return Ending(e.TrialPaused(reason=str(error)))
            case HarnessError():
                if isinstance(error, BrokenCheckError):
                    journal.attach("error.log", error.output)
                # A stage that has closed took the sandbox away.
                return Ending(INTERRUPTED) if shared.ready.stage.closed else Ending.by(error)
            case OSError(errno=errno.ENOSPC | errno.EDQUOT):
                raise shared.disk.fail_by(error)
        journal.attach("error.log", "".join(traceback.format_exception(error)))
    return Ending.by(HarnessError(f"Milepost failed: {error!r}"))


class Sitting:
    def __init__(self, shared: Shared, slot: Slot, journal: Journal) -> None:
        self._shared = shared
        self._ready = shared.ready
        self._slot = slot
        self._task = slot.task
        self._journal = journal
        self._log = in_force(journal.events)
        self._place = place_in(self._log)
        journal.listeners.append(self._place.follow)
        kept = less_lost_work(self._log)
        worked = fsum(event.seconds for event in events_of(kept, e.AgentWorked))
        caps = self._ready.settings.caps_for(slot.task)
        self._allowance = Allowance(shared.limits, caps, spent_in(kept, for_run=False), worked)
        self._reference = self._ready.stage.references[slot.task.id]
        self._agents_sandboxes: list[Sandbox] = []

    def play(self, agent: Agent) -> e.TrialEnded:
        shared, task, journal, kind = self._shared, self._task, self._journal, self._slot.agent.kind
        agents_sandbox = self._agents_sandbox
        with agents_sandbox() as sandbox, closing(Toolbox(self._metered_sandbox)) as toolbox:
            workspace = Workspace(sandbox, toolbox, Checkpoints(journal.folder / CHECKPOINTS, shared.store), journal)
            self._furnish(workspace)
            # A whole container's home is part of its workspace.
            has_home = kind.runs_in_sandbox and not task.spec.environment.container
            memory = Memory(agent, sandbox if has_home else None, journal)
            judge = Judge(self._reference, self._metered_sandbox, self._consultant("judge"))
            supervisor = self._supervisor(workspace, judge)
            oversight = self._oversight(supervisor)
            port = Port(shared.gateway, kind.access, self._allowance, journal, oversight)
            allowance, store = self._allowance, shared.store
            tools = Switchboard(toolbox, self._reference, self._slot.attempt, oversight, allowance, journal, store)
            kit = Kit(workspace, supervisor, journal, allowance, store, port, oversight, tools, agents_sandbox)
            return Trial(
                task,
                self._ready.settings.limits_for(task),
                Player(agent, kit, memory, next(iter(events_of(self._log, e.AgentStopped)), None)),
                supervisor,
                oversight.holds,
                workspace,
                Review(task, workspace, judge, self._reference, journal),
                journal,
                self._place,
                lost_touch=any(isinstance(line.event, e.StepTaken | e.CommandRan | e.Submitted) for line in self._log),
                remembers=memory.restore(self._log),
            ).play()

    def _furnish(self, workspace: Workspace) -> None:
        milestones, place = self._task.milestones, self._place
        if not place.round:
            workspace.begin(self._task.workspace)
            return
        workspace.restore(
            events_of(self._log, e.Checkpointed)[-1].name,
            [milestone.id for milestone in milestones[: len(place.ended)]],
            {} if place.from_reference is None else self._reference.checkpoints(milestones[place.from_reference]),
            milestones[len(place.ended)],
        )

    def _supervisor(self, workspace: Workspace, judge: Judge) -> Supervisor:
        settings, minutes = self._ready.settings, self._ready.controls.wait_minutes
        post = Post(
            settings.out,
            self._shared.heading(self._slot),
            self._task,
            self._ready.rates,
            self._journal,
            workspace,
            self._shared.store,
            judge,
            self._metered_sandbox,
            self._agents_sandboxes,
            self._shared.watcher.note,
            self._allowance,
            stand_aside=partial(self._shared.seats.standing_aside, self._slot.id),
            wait_seconds=minutes and minutes * 60,
        )
        return SUPERVISORS[settings.supervisor](post)

    def _oversight(self, supervisor: Supervisor) -> Oversight:
        controls, allowance, journal = self._ready.controls, self._allowance, self._journal
        consultant = self._consultant("classifier")
        classifier = Classifier(controls.policy, consultant) if consultant else None
        conservative = controls.routes.get("conservative") if self._slot.agent.kind.access.routes else None
        return Oversight(
            RiskGate(controls.policy, classifier, conservative, supervisor, allowance, journal),
            Holds(
                controls.policy,
                self._task,
                self._slot.budget,
                self._ready.rates,
                supervisor,
                allowance,
                journal,
                self._place,
            ),
            allowance,
        )

    def _consultant(self, role: str) -> ModelConsultant | None:
        """Its calls count against the run's limits, and not the trial's."""
        if not (route := self._ready.controls.routes.get(role)):
            return None
        allowance = Allowance(self._shared.limits, Caps(), Spend(), 0)
        port = Port(self._shared.gateway, Access((route,), logs_own_tools=True), allowance, self._journal, None)
        return ModelConsultant(port, route, role)

    @contextmanager
    def _agents_sandbox(self) -> Iterator[Sandbox]:
        with self._metered_sandbox(self._slot.agent.kind.layer) as sandbox:
            self._agents_sandboxes.append(sandbox)
            try:
                yield sandbox
            finally:
                self._agents_sandboxes.remove(sandbox)

    @contextmanager
    def _metered_sandbox(self, layer: Layer | None = None, environment: Environment | None = None) -> Iterator[Sandbox]:
        opened = time.monotonic()
        try:
            with self._ready.stage.open_sandbox(self._task, self._shared.store, layer, environment) as sandbox:
                yield sandbox
        finally:
            self._journal.log(e.SandboxClosed(seconds=time.monotonic() - opened))
