"""Regrades one trial into the new run's folder."""

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from milepost.harness.checks.judge import Judge
from milepost.harness.journal import Journal
from milepost.harness.recording import Recording
from milepost.harness.regrade.changes import TrialChange, compare
from milepost.harness.regrade.log import rewritten
from milepost.harness.regrade.rules import Retrial, Ruling
from milepost.harness.review import write_up
from milepost.harness.stage import Stage
from milepost.harness.supervisors import BY_RULE
from milepost.harness.tasks.task import Task
from milepost.records.chain import Chain
from milepost.records.events import Judged
from milepost.records.policy import Policy
from milepost.records.rates import Rates
from milepost.records.record import Record
from milepost.records.run_folder import CHECKPOINTS, EVENTS_FILE, OBJECTS, TRIALS
from milepost.records.summary import summarize
from milepost.records.workspaces.checkpoints import Checkpoints
from milepost.records.workspaces.store import Store

ERROR_LOG = "error.log"


@dataclass(frozen=True)
class Regrader:
    source: Path
    out: Path
    stage: Stage
    rates: Rates
    policy: Policy

    def regrade(self, record: Record) -> tuple[Record, TrialChange | None]:
        """A trial whose task was not named is copied as it is."""
        old, new = (run / TRIALS / record.trial_id for run in (self.source, self.out))
        task = next((task for task in self.stage.tasks if task.id == record.task_id), None)
        if not task:
            shutil.copytree(old, new)
            return Chain(new).seal(record.seconds or 0, record), None
        shutil.copytree(old, new, ignore=shutil.ignore_patterns("checks", EVENTS_FILE))
        recording = Recording(old)
        store = Store(self.out / OBJECTS, self.stage.store)
        journal = Journal(new, lambda event: None)
        ruling = self._rule(task, record, recording, store, journal)
        log = rewritten(recording, ruling)
        chain = Chain(new)
        log = [chain.append(line.at, line.event)[0] for line in log]
        if ruling.ended:
            _end_checkpoints(Checkpoints(new / CHECKPOINTS, store), recording, ruling)
            (new / ERROR_LOG).unlink(missing_ok=True)
            if ruling.error_output is not None:
                journal.attach(ERROR_LOG, ruling.error_output)
        regraded = summarize(
            replace(record, task_digest=task.digest, scale=task.spec.scale, figures=task.spec.figures),
            [milestone.id for milestone in task.milestones],
            log,
            self.rates,
            unmetered_because=record.cost.unknown_because if record.model_calls is None else None,
        )
        before = {each.name: each.find(Judged) for each in recording.rounds}
        sealed = chain.seal(log[-1].at, replace(regraded, interruptions=record.interruptions))
        return sealed, compare(record, regraded, before, ruling.verdicts)

    def _rule(self, task: Task, record: Record, recording: Recording, store: Store, journal: Journal) -> Ruling:
        reference = self.stage.references[task.id]
        judge = Judge(reference, partial(self.stage.open_sandbox, task, store))
        by_rule = BY_RULE.get(record.supervisor or "none")
        supervisor, written_up = by_rule(task) if by_rule else None, partial(write_up, journal=journal)
        return Retrial(task, record, recording, judge, reference, supervisor, self.policy, written_up).rule()


def _end_checkpoints(checkpoints: Checkpoints, recording: Recording, ruling: Ruling) -> None:
    """The last one is to be where the trial now ends, for `checkout` and `resume`."""
    last = next(each for each in recording.rounds if each.name == ruling.counted[-1])
    if last.name in ruling.sequels and last.name in recording.checkpoints:
        checkpoints.go_back_to(last.name)
        if ruling.last_workspace is not None:
            checkpoints.save(last.milestone, ruling.last_workspace)
