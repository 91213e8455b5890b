"""How long `score` and `report` take on 100,000 made-up trials, and how much memory.

Run it as `python -m milepost.benchmarks.speed.scoring`. Times are whole commands, start-up included.
"""

import random
import tempfile
from collections.abc import Iterator
from dataclasses import astuple
from datetime import UTC, datetime
from itertools import product
from pathlib import Path
from statistics import median

from milepost.benchmarks.speed.timing import MILEPOST, timed
from milepost.records import record as r
from milepost.records.plan import Plan
from milepost.records.run_folder import RunWriter

AGENTS, TASKS, ATTEMPTS = 20, 1000, 5
REPEATS = 3
LENGTHS = dict(zip(r.Workload, (3, 5, 10, 15), strict=True))


def records(*, with_milestones: bool) -> Iterator[r.Record]:
    rng = random.Random(0)
    for agent, task, attempt in product(range(AGENTS), range(TASKS), range(1, ATTEMPTS + 1)):
        workload = list(r.Workload)[task % 4]
        hints = [int(rng.random() < 0.02 + agent / 100) for _ in range(LENGTHS[workload])]
        yield r.Record(
            trial_id=f"{agent}-{task}-{attempt}",
            task_id=f"task-{task}",
            family=f"family-{task // 4 % 14}",
            workload=workload,
            milestone_count=len(hints),
            agent=f"agent-{agent}",
            agent_label=r.AgentLabel.SIMULATED,
            attempt=attempt,
            outcome=r.Outcome.ACCEPTED if sum(hints) < 3 else r.Outcome.FAILED,
            milestones=tuple(map(milestone, range(len(hints)), hints)) if with_milestones else None,
            rejections=sum(hints),
            interventions=helped(sum(hints)),
            steps=rng.randint(5, 40) * len(hints),
            cost=r.Cost(total=rng.uniform(0.2, 1) * len(hints) * (1 + agent % 5)),
            budget=r.Budget(usd=len(hints), source=r.BudgetSource.USER),
            seconds=rng.uniform(60, 300) * len(hints),
        )


def helped(hints: int) -> r.Interventions:
    return r.Interventions(approvals=0, answers=0, hints=hints, repairs=0)


def milestone(number: int, hints: int) -> r.MilestoneRecord:
    name = f"milestone-{number}"
    checks = (r.CheckResult(milestone=name, name="unit", passed=it, seconds=1) for it in [False] * hints + [True])
    rounds = tuple(r.RoundRecord(passed=check.passed, judged_at=number, checks=(check,)) for check in checks)
    return r.MilestoneRecord(id=name, status=r.MilestoneStatus.PASSED, rounds=rounds, interventions=helped(hints))


def main() -> None:
    print("| Records | Command | Seconds | Processor seconds | MB |\n|---|---|---|---|---|")
    for name, with_milestones in (("Totals alone", False), ("With every round", True)):
        with tempfile.TemporaryDirectory() as folder:
            run, plan = Path(folder, "run"), Plan(created=datetime.now(UTC), versions={})
            RunWriter(run, plan).append(records(with_milestones=with_milestones))
            for command, *more in (["score"], ["report", "--out", f"{folder}/report"]):
                samples = [astuple(timed([MILEPOST, command, run, *more])) for _ in range(REPEATS)]
                seconds, processor, megabytes = map(median, zip(*samples, strict=True))
                print(f"| {name} | `{command}` | {seconds:.1f} | {processor:.1f} | {megabytes:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
