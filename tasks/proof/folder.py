"""Lays out the workspace and each milestone's folder."""

import json

from milepost.tasks.kit.check_programs import check_sources
from milepost.tasks.kit.files import Files, under
from milepost.tasks.proof import checks, sources
from milepost.tasks.proof.design import Design

SHORTCUTS = ("stock-tactics", "excluded-middle")


def task_files(design: Design) -> Files:
    frozen = sources.language(design.goals[0])
    files = under("workspace", sources.TEMPLATES.render_folder("workspace", {}) | frozen)
    programs = check_sources(checks.__name__)
    proofs: Files = {}
    for number, goal in enumerate(design.goals, start=1):
        arriving = {path: text for path, text in sources.theories(goal).items() if path not in frozen}
        frozen |= arriving
        proofs |= sources.reference(goal)  # all so far, so that it also mends whatever an agent broke
        plan = {"theories": frozen, "modules": [it.topic.module for it in design.goals[:number]]}
        instruction = sources.text("instruction.md", goal)
        name, near_miss = sources.near_miss(goal)
        milestone = {
            "instruction.md": instruction,
            "hint.md": sources.text("hint.md", goal),
            **under("reveal", arriving | {f"docs/requests/{number:02}-{goal.topic.id}.md": instruction}),
            **under("checks", programs | {"plan.json": json.dumps(plan)}),
            **under("solution", proofs),
            **under(f"near-misses/{name}", near_miss),
        }
        if design.has_alternative:
            milestone |= under("alternatives/limits-and-equality", sources.alternative(goal))
        if number == 2:
            for shortcut in SHORTCUTS:
                milestone |= under(f"shortcuts/{shortcut}", sources.attempt(f"shortcuts/{shortcut}.v", goal))
        files |= under(f"milestones/{goal.topic.id}", milestone)
    return files
