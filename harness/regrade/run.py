"""Checks that a run can be regraded, and writes the new one."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir
from dataclasses import dataclass
from datetime import UTC, datetime
from multiprocessing.pool import ThreadPool
from pathlib import Path

import msgspec
from msgspec.structs import replace

from milepost.harness.recording import Recording
from milepost.harness.regrade.changes import CHANGES_FILE, Changes
from milepost.harness.regrade.trial import Regrader
from milepost.harness.settings import default_jobs
from milepost.harness.stage import Stage, set_stage
from milepost.harness.tasks.given import given_digest
from milepost.harness.tasks.targets import Selection
from milepost.records.errors import InputError, suggest
from milepost.records.plan import Options, Plan, PlannedSuite, Standing
from milepost.records.policy import Policy
from milepost.records.run_folder import (
    OBJECTS,
    TRIALS,
    Run,
    RunWriter,
    current_versions,
    read_run,
    require_unused,
    sole_use,
)

RULES = (
    "A submission that now passes ends its milestone: later rounds, hints and repairs are not counted, but what "
    "they spent is. Where the agent would have had a round that it never had, or later work rested on help that it "
    "didn't need, the trial is an error. Such errors are not random, so read the bounds beside each rate."
)


@dataclass(frozen=True)
class Request:
    source: Path
    out: Path
    targets: Sequence[str] = ()
    sandbox: str | None = None
    jobs: int | None = None
    command: tuple[str, ...] = ()  # as typed


def regrade(request: Request, note: Callable[[str], None]) -> Changes:
    """All input is checked before anything is written."""
    run = read_run(request.source)
    if not (run.plan.options and run.plan.rates):
        raise InputError(f"{run.path}: holds no checkpoints to judge. Name a run that `milepost run` wrote.")
    _require_fit(request, run)
    home = (run.path.resolve() / run.plan.options.folder).resolve()
    home = home if home.is_dir() else Path.cwd()
    options = _options(request, run.plan.options, home)
    selection = Selection(request.targets or options.targets, options.workloads, options.seeds, options.network)
    # A run folder may come from someone else, so it can't choose to go without isolation.
    sandbox = request.sandbox or (run.plan.sandbox if run.plan.sandbox in ("docker", "bubblewrap") else "auto")
    source, out = run.path.resolve(), request.out.resolve()
    with (
        chdir(Path.cwd() if request.targets else home),
        set_stage(selection, sandbox, trusted=False, out=out) as stage,
    ):
        _keep_the_runs_tasks(stage, run)
        for line in _left_alone(run, stage):
            note(line)
        stage.prepare(note)
        note(f"Regrading in the {stage.backend.name} sandbox.")
        writer = RunWriter(out, _plan(request, run, stage, options))
        changes = _save(out, Changes(source=str(request.source), trials=()))  # its presence marks a regrade
        if (source / OBJECTS).is_dir():
            shutil.copytree(source / OBJECTS, out / OBJECTS, ignore=shutil.ignore_patterns("partial-*"))
        regrader = Regrader(source, out, stage, run.plan.rates, run.plan.policy or Policy())
        changed = []
        with sole_use(out), ThreadPool(request.jobs or default_jobs()) as pool:
            for done, (record, change) in enumerate(pool.imap(regrader.regrade, run.records), 1):
                writer.append([record])
                changed += [change] if change else []
                note(f"[{done}/{len(run.records)}] {record.trial_id}: {record.outcome}")
    return _save(out, replace(changes, trials=tuple(changed)))


def _require_fit(request: Request, run: Run) -> None:
    require_unused(request.out)
    if request.out.resolve().is_relative_to(run.path.resolve()):
        raise InputError(f"--out {request.out}: it is inside the run, which is never changed. Choose another folder.")
    if (run.path / CHANGES_FILE).exists():
        raise InputError(f"{run.path}: is itself a regrade, and may have dropped rounds. Regrade the original run.")
    if not run.records:
        raise InputError(f"{run.path}: no trial has ended, so there is nothing to judge. Resume it first.")
    for record in run.records:
        if Path(record.trial_id).name != record.trial_id or record.trial_id == "..":
            raise InputError(f"{run.path}: '{record.trial_id}' is not the id of a trial. Restore the run from a copy.")
        Recording(run.path / TRIALS / record.trial_id).require_whole()


def _options(request: Request, old: Options, home: Path) -> Options:
    """For `resume`. The folder stays the run's own, since its agents' paths start from there too."""
    named = [f"./{os.path.relpath(each, home)}" if os.path.exists(each) else each for each in request.targets]
    return replace(old, folder=os.path.relpath(home, request.out.resolve()), targets=tuple(named) or old.targets)


def _keep_the_runs_tasks(stage: Stage, run: Run) -> None:
    planned = {task.id: task for task in run.plan.tasks}
    if not any(task.id in planned for task in stage.tasks):
        first = stage.tasks[0].id
        raise InputError(f"{run.path}: has no task '{first}', nor any other that was named. {suggest(first, planned)}")
    stage.tasks = [task for task in stage.tasks if task.id in planned]
    for task in stage.tasks:
        if task.spec.environment.container:
            raise InputError(
                f"task {task.id}: a Harbor task can't be regraded, since its verifier must see the agent's running "
                "container. Name only the other tasks, or run it again."
            )
        if given_digest(task) != planned[task.id].given_digest:
            raise InputError(
                f"task {task.id}: what the agent is given has changed since the run: its starting or revealed files, "
                "milestones, instructions, allowed paths, correction rounds or repairs. A regrade takes only "
                "corrected checks and solutions. Put the rest back, or run the task again."
            )


def _plan(request: Request, run: Run, stage: Stage, options: Options) -> Plan:
    digests = {task.id: task.digest for task in stage.tasks}
    changed = sum(digests.get(task.id, task.digest) != task.digest for task in run.plan.tasks)
    when = f"{run.plan.created:%Y-%m-%d %H:%M} UTC"
    notes = [f"Regraded from the run of {when}; {changed} of its {len(run.plan.tasks)} tasks had changed.", RULES]
    return replace(
        run.plan,
        created=datetime.now(UTC),
        versions=current_versions() | {"sandbox": stage.backend.describe()},
        command=request.command,
        notes=(*run.plan.notes, *notes, *_left_alone(run, stage)),
        options=options,
        suites=tuple(_after_regrade(suite, stage) if changed else suite for suite in run.plan.suites),
        tasks=tuple(replace(task, digest=digests.get(task.id, task.digest)) for task in run.plan.tasks),
    )


def _after_regrade(suite: PlannedSuite, stage: Stage) -> PlannedSuite:
    """The suite as it now stands, if the regrade read its file."""
    return next((it for it in stage.suites if it.name == suite.name), replace(suite, standing=Standing.CHANGED))


def _left_alone(run: Run, stage: Stage) -> Iterator[str]:
    named = {task.id for task in stage.tasks}
    if others := [task.id for task in run.plan.tasks if task.id not in named]:
        yield f"Not named, so copied with their old verdicts: {', '.join(others)}."
    if run.unfinished:
        yield f"Not regraded, since they had not ended: {len(run.unfinished)} of {len(run.plan.trials)} trials."


def _save(out: Path, changes: Changes) -> Changes:
    (out / CHANGES_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(changes)) + b"\n")
    return changes
