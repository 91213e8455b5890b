"""What goes into task.toml: each milestone's checks, the budget and the supervisor's answers."""

import tomllib

from milepost.tasks.kit.check_programs import check_command
from milepost.tasks.kit.task_file import Answer, Check, Figure, Milestone, TaskFile
from milepost.tasks.kv_store import checks
from milepost.tasks.kv_store.checks.plan import COST_BUDGET, COVERAGE_PERCENT, START_BUDGET
from milepost.tasks.kv_store.design import Design
from milepost.tasks.kv_store.mechanisms import LIBRARY
from milepost.tasks.kv_store.sources import Sources

REQUESTS = Check(
    name="requests",
    run=check_command(f"{checks.__name__}.regressions"),
    requirement=f"{LIBRARY[0].requirement} Every request that has shipped since still holds.",
    layer=LIBRARY[0].layer,
    concern=LIBRARY[0].concern,
    fixes="interface",
    seconds=300,
)
POWER_CUTS = Check(
    name="power-cuts",
    run=check_command(f"{checks.__name__}.power_cuts"),
    requirement="All calls work together, and a power cut at any moment loses nothing but, at most, the whole of the "
    "call that it interrupted.",
    layer="stability",
    concern="data-consistency",
    seconds=300,
)
IO_COST = Check(
    name="io-cost",
    run=check_command(f"{checks.__name__}.io_cost"),
    requirement=f"99% of the calls under the I/O budget cost at most {COST_BUDGET}, however much is stored.",
    layer="performance",
    concern="function",
)
START_COST = Check(
    name="start-cost",
    run=check_command(f"{checks.__name__}.start_cost"),
    requirement=f"Opening and the first calls cost at most {START_BUDGET}, whatever the store's size and history.",
    layer="performance",
    concern="function",
    seconds=600,
)
COVERAGE = Check(
    name="coverage",
    run=check_command(f"{checks.__name__}.coverage"),
    requirement=f"The tests in tests/ pass, and run at least {COVERAGE_PERCENT}% of the package's lines.",
    layer="unit",
    concern="function",
    seconds=300,
)
FIGURES = (
    Figure("crash_safe", "Releases that lost nothing to any power cut.", "crash_safe"),
    Figure("old_files_read", "Releases that carried on from the files of earlier ones.", "old_files_read"),
)
IO_FIGURES = (Figure("cheap_calls", "Releases that kept to the I/O budget.", "cheap_calls"),)


def task_file(design: Design, dimensions: tuple[str, ...]) -> TaskFile:
    milestones: list[Milestone] = []
    for number, mechanism in enumerate(design.mechanisms, start=1):
        # REQUESTS takes on the last milestone's drills, and the other checks are renewed to cover all that is built.
        retired = [f"{last.id}/{it.name}" for last in milestones[-1:] for it in last.checks if it is not REQUESTS]
        milestones.append(
            Milestone(
                id=mechanism.id,
                depends_on=(*(last.id for last in milestones[-1:] if last.id not in mechanism.needs), *mechanism.needs),
                allowed_paths=(design.package, "tests", "docs", "*.md", "pyproject.toml", ".gitignore"),
                retires=tuple(retired),
                checks=_checks(design, number),
            )
        )
    count = len(milestones)
    answers = tomllib.loads(Sources(design, count).text("answers.toml"))["answers"]
    return TaskFile(
        family="kv-store",
        workload=design.workload,
        seed=design.seed,
        dimensions=dimensions,
        repositories=1,
        interfaces=1,
        figures=FIGURES + (IO_FIGURES if design.has_cost_budget else ()),
        milestones=tuple(milestones),
        answers=tuple(Answer(**it) for it in answers if any(it["milestone"] == each.id for each in milestones)),
    )


def _checks(design: Design, number: int) -> tuple[Check, ...]:
    mechanism = design.mechanisms[number - 1]
    run = check_command(f"{checks.__name__}.behaviour")
    own = Check("behaviour", run, mechanism.requirement, mechanism.layer, mechanism.concern)
    earlier = [it.id for it in design.mechanisms[: number - 1]]
    found = [own, POWER_CUTS, _old_files(earlier)] if earlier else [REQUESTS, POWER_CUTS]
    if design.has_cost_budget:
        found.append(IO_COST)
    if "cold-start" in (*earlier, mechanism.id):
        found.append(START_COST)
    if design.asks_for_coverage(number):
        found.append(COVERAGE)
    return tuple(found)


def _old_files(earlier: list[str]) -> Check:
    return Check(
        name="old-files",
        run=check_command(f"{checks.__name__}.old_files"),
        requirement="The store carries on from files that its earlier releases wrote, with nothing lost.",
        layer="compatibility",
        concern="data-consistency",
        seconds=300,
        checkpoints=tuple(dict.fromkeys([earlier[0], earlier[len(earlier) // 2], earlier[-1]])),
    )
