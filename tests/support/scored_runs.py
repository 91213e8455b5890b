"""Made-up records and runs for the tests of scorers and reports."""

import json
import random
from datetime import UTC, datetime
from itertools import count, product
from pathlib import Path

import pytest
from click.testing import CliRunner

from milepost.cli.main import main
from milepost.records.plan import Plan, PlannedAgent, PlannedTask, PlannedTrial
from milepost.records.rates import MachineRates, PeopleRates, Rates
from milepost.records.record import (
    AgentLabel,
    Budget,
    BudgetSource,
    Cost,
    Interventions,
    Outcome,
    Record,
    Workload,
)
from milepost.records.run_folder import Run, RunWriter
from milepost.scorers.metrics import METRICS, repeat_metrics
from milepost.scorers.score import score
from milepost.scorers.table import tabulate

HOSTILE_NAMES = ("<script>alert(1)</script>", "=cmd()", "$x$ $\\frac$", "a|b", "_hidden", "\x1b[31mred\u202e", "模型")
RATES = Rates(
    people=PeopleRates(usd_per_hour=90, approval_minutes=1, answer_minutes=3, hint_minutes=10, repair_minutes=45),
    machine=MachineRates(sandbox_usd_per_hour=0.05, storage_usd_per_gb=0.023),
)
_ids = count()


def helped(**counts):
    """Every kind is counted, and is 0 unless given."""
    return Interventions(**dict.fromkeys(Interventions.__struct_fields__, 0) | counts)


def trial(task="t", outcome="accepted", agent="alpha", **fields):
    fields.setdefault("trial_id", f"trial-{next(_ids)}")
    return Record(task_id=task, agent=agent, outcome=Outcome(outcome), **fields)


def tally(passes, fails, **fields):
    """One trial at each of `passes + fails` tasks."""
    return [trial(f"t{n}", "accepted" if n < passes else "failed", **fields) for n in range(passes + fails)]


def run_of(records, name="run", **plan):
    plan.setdefault("created", datetime(2025, 1, 1, tzinfo=UTC))
    return Run(Path(name), Plan(versions={"milepost": "0"}, **plan), tuple(records))


def groups_of(records, by=("agent",), ks=(), **plan):
    return score(tabulate([run_of(records, **plan)]), by, [*METRICS.values(), *repeat_metrics(ks)])


def figure_of(records, key, **plan):
    """One metric, for records of one agent."""
    known = METRICS | {metric.key: metric for metric in repeat_metrics([1, 2, 3])}
    [group] = score(tabulate([run_of(records, **plan)]), metrics=[known[key]])
    return group.metrics[key]


def saved(run, folder):
    RunWriter(folder / run.path, run.plan).append(run.records)
    return folder / run.path


def milepost(*arguments, color=False):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False, color=color)


def printed_groups(*arguments):
    result = milepost(*arguments, "--format", "json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout, parse_constant=pytest.fail)["groups"]


def imported(path, out, *options, format_="csv"):
    result = milepost("import", path, "--from", format_, "--out", out, *options)
    assert result.exit_code == 0, result.output
    return out


def simulated_run(names, label=AgentLabel.SIMULATED, tasks=5, sandbox="bubblewrap"):
    """Agents of falling skill, at every workload, with help, costs, errors and one unfinished trial."""
    rng, facts = random.Random(0), {"agent_label": label, "sandbox": sandbox}
    records = [
        _simulated_trial(rng, name, 0.97 - 0.6 * rank / len(names), tier, task, attempt=attempt, **facts)
        for (rank, name), tier, task, attempt in product(enumerate(names), range(4), range(tasks), (1, 2))
    ]
    return run_of(
        records,
        sandbox=sandbox,
        supervisor="scripted",
        rates=RATES,
        rates_are_defaults=True,
        notes=("Made up for a test.",),
        agents=(PlannedAgent(name=names[0], spec="simulated", label=label),),
        tasks=(PlannedTask(id="low-0", digest="0", workload=Workload.LOW),),
        trials=(PlannedTrial(id="late", task_id="low-0", agent=names[0], attempt=3),),
    )


def _simulated_trial(rng, agent, skill, tier, task, **fields):
    workload = list(Workload)[tier]
    trouble = 0 if rng.random() < skill ** (1 + 2 * tier) else rng.randint(1, 4)
    outcome = "error" if rng.random() < 0.03 else "cancelled" if trouble == 4 else "accepted"
    given = helped(hints=int(trouble > 1), repairs=int(trouble > 2), answers=int(rng.random() < 0.2))
    model, people = rng.uniform(2, 6) * 2**tier * skill, 15 * given.hints + 67.5 * given.repairs + 4.5 * given.answers
    return trial(
        f"{workload}-{task}",
        outcome,
        agent,
        reason="The engine stopped answering." if outcome == "error" else None,
        workload=workload,
        rejections=trouble,
        interventions=given,
        cost=Cost(
            total=model + people,
            model=model,
            tools=0,
            sandbox=0,
            storage=0,
            operations=0,
            people=people,
            people_assumed=people,
        ),
        budget=Budget(usd=5 * 2**tier, source=BudgetSource.TASK),
        seconds=rng.uniform(60, 300) * 2**tier,
        **fields,
    )
