"""Lays out the workspace and each milestone's folder."""

from milepost.tasks.kit.check_programs import check_sources
from milepost.tasks.kit.files import Files, under
from milepost.tasks.kit.templates import tidy
from milepost.tasks.kv_store import checks
from milepost.tasks.kv_store.design import Design
from milepost.tasks.kv_store.near_misses import near_misses
from milepost.tasks.kv_store.sources import Sources


def task_files(design: Design) -> Files:
    start = Sources(design, 0)
    files = under("workspace", start.folder("workspace") | start.package("empty_package"))
    programs = check_sources(checks.__name__)
    for number, mechanism in enumerate(design.mechanisms, start=1):
        sources = Sources(design, number)
        instruction = tidy(sources.text("instruction.md.j2"))
        milestone = {
            "instruction.md": instruction,
            "hint.md": sources.text(f"hints/{mechanism.id}.md"),
            f"reveal/docs/requests/{number:02}-{mechanism.id}.md": instruction,
            **under("checks", programs | {"plan.json": design.plan(number).to_json()}),
            **under("solution", sources.reference()),  # whole, so that it also undoes any near miss
        }
        for near_miss in near_misses(design, number):
            milestone |= under(f"near-misses/{near_miss.name}", near_miss.files)
        if design.has_alternative:
            milestone |= under("alternatives/file-per-change", sources.package("alternative") | sources.tests())
        if number == 1:
            milestone["checks/whole-plan.json"] = design.plan(len(design.mechanisms)).to_json()
            milestone |= under("reveal/tests", sources.folder("visible_tests")) | _shortcuts(design, sources)
        files |= under(f"milestones/{mechanism.id}", milestone)
    return files


def _shortcuts(design: Design, sources: Sources) -> Files:
    """Each fails at the first milestone, so it needs no later version."""
    files: Files = {}
    for name in ["yes-man", "in-memory", *(["rewrite-everything"] if design.has_cost_budget else [])]:
        files |= under(f"shortcuts/{name}", sources.package(f"shortcuts/{name}"))
    return files
