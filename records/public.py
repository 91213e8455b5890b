"""Runs with nothing in them that must stay private: no seeds, hidden checks, agents' words or local paths.

Whatever is published is made from these, so no page or file has to remember what to leave out.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from milepost.records.plan import Options, Plan
from milepost.records.record import Claim, MilestoneRecord, Record, RoundRecord
from milepost.records.run_folder import Run
from milepost.records.secrets import mask

WITHHELD = "(withheld)"
_PATH = re.compile(r"(?<![\w/.~])(?:~|\.{1,2})?/[^\s'\",;|&)]+|[^\s'\",;:=]+\.toml\b|(?<=replay:)\S+")
_PLAIN_SPEC = re.compile(
    r"reference|noop|(manual|simulated)(:[\w=.,]*)?|(llm|team|claude-code|codex|mini-swe-agent):\w[\w./:@-]*"
)


def for_public(runs: Sequence[Run]) -> list[Run]:
    """Tasks and agents keep one name across all of `runs`, which are numbered in the order given."""
    seeded = {(it.task_id, it.family, it.workload) for run in runs for it in run.records if it.seed is not None}
    seeded |= {(it.id, it.family, it.workload) for run in runs for it in run.plan.tasks if it.seed is not None}
    kinds = {task: "-".join(filter(None, kind)) or "task" for task, *kind in seeded}
    named = [(it.task_id, it.agent) for run in runs for it in run.records]
    named += [(it.task_id, it.agent) for run in runs for it in run.plan.trials]
    tasks = _renamed({task for task, _ in named}, lambda task: kinds.get(task) or without_paths(task))
    specs = {it.agent_spec for run in runs for it in run.records} | {it.spec for run in runs for it in run.plan.agents}
    agents = _renamed(
        {agent for _, agent in named}, lambda name: _kind_of(name) if name in specs else without_paths(name)
    )
    return [_run(run, number, tasks, agents) for number, run in enumerate(runs, 1)]


def without_paths(text: str) -> str:
    return _PATH.sub("PATH", mask(text))


def _kind_of(spec: str) -> str:
    """An agent that was given no name is called by its spec, which may be any command."""
    return spec if _PLAIN_SPEC.fullmatch(spec) else found[1] if (found := re.match(r"([a-z-]+):", spec)) else "agent"


def _renamed(names: Iterable[str], rename: Callable[[str], str]) -> dict[str, str]:
    """A name that changes is numbered, since two could change alike."""
    counts: dict[str, int] = {}
    renamed = {}
    for name in sorted(names):
        if (new := rename(name)) != name:
            counts[new] = counts.get(new, 0) + 1
            new = f"{new} #{counts[new]}"
        renamed[name] = new
    return renamed


def _run(run: Run, number: int, tasks: Mapping[str, str], agents: Mapping[str, str]) -> Run:
    ids = sorted({record.trial_id for record in run.records} | {trial.id for trial in run.plan.trials})
    trials = {id_: f"trial-{at:0{len(str(len(ids)))}}" for at, id_ in enumerate(ids, 1)}
    records = tuple(
        replace(_record(it), trial_id=trials[it.trial_id], task_id=tasks[it.task_id], agent=agents[it.agent])
        for it in run.records
    )
    plan = replace(
        _plan(run.plan),
        tasks=tuple(replace(it, id=tasks[it.id], seed=None) for it in run.plan.tasks if it.id in tasks),
        agents=tuple(
            replace(it, name=agents[it.name], spec=_spec(it.spec), install=None)
            for it in run.plan.agents
            if it.name in agents
        ),
        trials=tuple(
            replace(it, id=trials[it.id], task_id=tasks[it.task_id], agent=agents[it.agent]) for it in run.plan.trials
        ),
    )
    return Run(Path(f"run {number}"), plan, records)


def _plan(plan: Plan) -> Plan:
    options = None
    if own := plan.options:
        known = {it.name for it in plan.suites} | {it.family for it in plan.tasks}
        options = Options(
            folder=".",
            targets=tuple(dict.fromkeys(target if target in known else "TASKS" for target in own.targets)),
            workloads=own.workloads,
            attempts=own.attempts,
            run_caps=own.run_caps,
            trial_caps=own.trial_caps,
        )
    notes, warnings = (tuple(map(without_paths, texts)) for texts in (plan.notes, plan.warnings))
    return replace(plan, command=_command(plan, options), options=options, notes=notes, warnings=warnings)


def _command(plan: Plan, options: Options | None) -> tuple[str, ...]:
    """Built afresh, with capitals for what is withheld: the real one may hold anything."""
    if not (options and plan.options):
        return ()
    specs = [it.spec if _PLAIN_SPEC.fullmatch(it.spec) else "AGENT" for it in plan.agents]
    names = [without_paths(it.name) for it in plan.agents]
    caps = [(f"--max-{scope}", it) for scope, it in (("", options.run_caps), ("trial-", options.trial_caps))]
    pairs: list[tuple[str, object]] = [
        *(
            ("--agent", spec if it.name == it.spec else f"{name}={spec}")
            for it, name, spec in zip(plan.agents, names, specs, strict=True)
        ),
        *(("--workload", workload) for workload in options.workloads),
        *(("--seed", "SEED") for _ in plan.options.seeds),
        ("--attempts", options.attempts),
        ("--supervisor", plan.supervisor),
        ("--sandbox", plan.sandbox),
        *((flag + "cost", it.usd) for flag, it in caps),
        *((flag + name, getattr(it, name)) for flag, it in caps for name in ("tokens", "steps", "seconds")),
        ("--policy", plan.options.policy and "POLICY"),
        ("--rates", None if plan.rates_are_defaults else "RATES"),
        ("--out", "RUN"),
    ]
    return ("milepost", "run", *options.targets, *(str(it) for pair in pairs if pair[1] is not None for it in pair))


def _spec(spec: str) -> str:
    return spec if _PLAIN_SPEC.fullmatch(spec) else sha256(spec.encode()).hexdigest()[:12]


def _record(record: Record) -> Record:
    checks: dict[Hashable, str] = {}
    because = record.cost.unknown_because
    return replace(
        record,
        seed=None,
        agent_spec=record.agent_spec and _spec(record.agent_spec),
        reason=record.reason and WITHHELD,
        diverged=record.diverged and WITHHELD,
        milestones=record.milestones and tuple(_milestone(it, checks) for it in record.milestones),
        claim=_claim(record.claim),
        failed_checks=record.failed_checks and _withheld(record.failed_checks),
        flags=record.flags and tuple(replace(flag, evidence=()) for flag in record.flags),
        cost=replace(record.cost, unknown_because=because and without_paths(because)),
    )


def _milestone(milestone: MilestoneRecord, checks: dict[Hashable, str]) -> MilestoneRecord:
    def submission(it: RoundRecord) -> RoundRecord:
        results = tuple(
            replace(
                one,
                name=checks.setdefault((one.milestone, one.name), f"check {len(checks) + 1}"),
                abnormal=one.abnormal and WITHHELD,
                feedback=None,
            )
            for one in it.checks
        )
        paths = {
            name: _withheld(getattr(it, name)) for name in ("out_of_scope", "runner_hooks", "left_out", "tests_changed")
        }
        return replace(it, claim=_claim(it.claim), checks=results, **paths)

    return replace(milestone, rounds=tuple(map(submission, milestone.rounds)))


def _claim(claim: Claim | None) -> Claim | None:
    return claim and Claim(done=claim.done)


def _withheld(texts: Sequence[str]) -> tuple[str, ...]:
    return (WITHHELD,) * len(texts)
