"""Lays out the workspace and each milestone's folder."""

import json

from milepost.tasks.kit.check_programs import check_sources
from milepost.tasks.kit.files import Files, under
from milepost.tasks.test_writing import checks, suites
from milepost.tasks.test_writing.checks.sign_off import FLOOR_PERCENT, OVERALL_PERCENT
from milepost.tasks.test_writing.design import RECIPES, Design, Stage
from milepost.tasks.test_writing.revision import DATA

THRESHOLDS = {"overall": OVERALL_PERCENT, "floor": FLOOR_PERCENT}


def task_files(design: Design) -> Files:
    files = under("workspace", DATA.render_folder("workspace", THRESHOLDS))
    programs = check_sources(checks.__name__) | {"runner.py": DATA.render("runner.py", {})}
    plans = {f"{stage.id}.json": _plan(stage) for stage in design.stages}
    for number, stage in enumerate(design.stages, start=1):
        instruction = _instruction(design, stage, number)
        names = [it.name for it in stage.faults if it.machine == stage.machine]
        own_plan = {f"{stage.id}.json": plans[f"{stage.id}.json"]}
        milestone = {
            "instruction.md": instruction,
            "hint.md": DATA.render("hint.md.j2", {"machine": stage.machine, "names": names}),
            **under("reveal", _reveal(stage) | {f"docs/requests/{number:02}-{stage.id}.md": instruction}),
            **under("checks", programs | (plans if number == 1 else own_plan)),
            **under("solution", suites.reference(stage)),
        }
        for name, suite in suites.near_misses(stage).items():
            milestone |= under(f"near-misses/{name}", suite)
        if not RECIPES[design.workload].faulty_build:
            model = f'"""A model of the specification."""\n\n\n{stage.revision.build([])}'
            milestone |= under("alternatives/model-based", suites.modelled(model, suites.witness_scripts(stage)))
        if number == 1:
            for name, suite in suites.shortcuts(stage, design.walks).items():
                milestone |= under(f"shortcuts/{name}", suite)
        files |= under(f"milestones/{stage.id}", milestone)
    return files


def _reveal(stage: Stage) -> Files:
    revision = stage.revision
    return {
        f"docs/spec/{revision.pages[stage.machine]}": revision.text(stage.machine, "spec.md"),
        "build/controller.py": revision.build(stage.build_faults),
        "rig.json": json.dumps({"budget": stage.budget, "commands": revision.commands}) + "\n",
    }


def _instruction(design: Design, stage: Stage, number: int) -> str:
    context = {
        **THRESHOLDS,
        "number": number,
        "machine": stage.machine,
        "page": stage.revision.pages[stage.machine],
        "rule": stage.rule,
        "budget": stage.budget,
        "buggy": RECIPES[design.workload].faulty_build,
    }
    if stage.rule:
        pages = (it.text(stage.machine, "spec.md") for it in (stage.revision.flipped(stage.rule), stage.revision))
        ((before, after),) = (pair for pair in zip(*map(str.splitlines, pages), strict=True) if pair[0] != pair[1])
        context |= {"before": f"> {before}", "after": f"> {after}"}
    return DATA.render("instruction.md.j2", context)


def _plan(stage: Stage) -> str:
    return json.dumps(
        {
            "cores": stage.revision.controllers.cores,
            "machines": stage.revision.controllers.machines,
            "commands": stage.revision.commands,
            "faults": [(it.machine, it.old, it.new) for it in stage.faults],
            "budget": stage.budget,
            "subject": stage.machine,
            "first": len(stage.revision.machines) == 1 and not stage.rule,
        }
    )
