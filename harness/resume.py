"""Takes a run up again, provided that its tasks and agents are as they were."""

from contextlib import ExitStack, chdir
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import asdict, replace

from milepost.harness.dispatch import dispatch, sweep
from milepost.harness.leftovers import sweep_run_folder
from milepost.harness.limits.run_limits import Pause
from milepost.harness.owner import Owner
from milepost.harness.planning import planned_agent
from milepost.harness.preparation import Prepared, prepare
from milepost.harness.presence import present
from milepost.harness.settings import Settings
from milepost.harness.tasks.targets import Selection
from milepost.harness.watcher import Watcher
from milepost.records.errors import InputError
from milepost.records.plan import Caps, Options, Plan
from milepost.records.policy import Policy
from milepost.records.record import Outcome
from milepost.records.run_folder import read_run, sole_use


@dataclass(frozen=True)
class Changes:
    """What may differ from one sitting to the next, since it can't change a record."""

    caps: Caps
    jobs: int | None
    retries: int | None
    cluster: str | None
    requests_per_minute: float | None

    def to(self, options: Options) -> Options:
        return replace(
            options,
            run_caps=replace(options.run_caps, **{name: cap for name, cap in asdict(self.caps).items() if cap}),
            jobs=self.jobs or options.jobs,
            retries=options.retries if self.retries is None else self.retries,
            cluster=self.cluster or options.cluster,
            requests_per_minute=self.requests_per_minute or options.requests_per_minute,
        )


def resume(path: Path, changes: Changes, watcher: Watcher) -> Pause | None:
    read_run(path)  # for its message, if this is no run
    with sole_use(path), ExitStack() as stack:
        run = read_run(path)
        if not run.plan.options or not run.plan.rates or run.plan.source != "milepost":
            raise InputError(f"{path}: `milepost run` did not make it, so there is nothing to resume.")
        sweep_run_folder(path)
        stack.enter_context(present(path))
        kept = [record for record in run.records if record.outcome is not Outcome.ERROR]
        if len(kept) == len(run.plan.trials):
            Owner.of(path).remove_folders()
            watcher.note("Every trial has ended, so there is nothing to resume.")
            return None
        options = changes.to(run.plan.options)
        settings = _settings(path.resolve(), run.plan, options)
        budgets = {(trial.task_id, trial.agent): trial.budget for trial in run.plan.trials}
        home = (settings.out / options.folder).resolve()
        with (
            chdir(home if home.is_dir() else Path.cwd()),
            prepare(settings, run.plan.rates, watcher.note, lambda task, agent: budgets.get((task.id, agent))) as ready,
        ):
            if changed := _what_changed(run.plan, ready):
                raise InputError(f"{path}: changed since the run began: {changed}. Put that back, or start a new run.")
            sweep(ready)
            ready.stage.prepare(watcher.note, ready.layers)
            return dispatch(ready, replace(run.plan, options=options), kept, watcher)


def _settings(out: Path, plan: Plan, options: Options) -> Settings:
    return Settings(
        Selection(options.targets, options.workloads, options.seeds, options.network),
        tuple(agent.spec if agent.name == agent.spec else f"{agent.name}={agent.spec}" for agent in plan.agents),
        out,
        attempts=options.attempts,
        jobs=options.jobs,
        retries=options.retries,
        cluster=options.cluster,
        supervisor=plan.supervisor or "scripted",
        sandbox=plan.sandbox or "auto",
        policy=Path(options.policy) if options.policy else None,
        run_caps=options.run_caps,
        trial_caps=options.trial_caps,
        requests_per_minute=options.requests_per_minute,
    )


def _what_changed(plan: Plan, ready: Prepared) -> str:
    before = {("task", task.id, task.digest) for task in plan.tasks}
    before |= {("agent", agent.name, agent.digest or "") for agent in plan.agents}
    now = {("task", task.id, task.digest) for task in ready.stage.tasks}
    now |= {("agent", agent.name, planned_agent(agent).digest or "") for agent in ready.agents}
    policy = ["the policy"] if (plan.policy or Policy()) != ready.controls.policy else []
    return ", ".join(sorted({f"the {kind} '{name}'" for kind, name, _ in before ^ now}) + policy)
