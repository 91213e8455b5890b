"""Lays out the workspace and each milestone's folder."""

import json

from milepost.records.record import Workload
from milepost.tasks.kit.check_programs import check_sources
from milepost.tasks.kit.files import Files, under
from milepost.tasks.kit.templates import tidy
from milepost.tasks.knowledge_base import checks
from milepost.tasks.knowledge_base.archive import Archive
from milepost.tasks.knowledge_base.company import NAMES
from milepost.tasks.knowledge_base.deliverables import TEMPLATES, Deliverables, answers_path, page_path
from milepost.tasks.knowledge_base.design import Design, days_of
from milepost.tasks.knowledge_base.facts import ARCHIVE_CLOSES
from milepost.tasks.knowledge_base.routes import near_misses, retyped, shortcuts


def task_files(design: Design) -> Files:
    archive = Archive(design)
    work = Deliverables(design, archive)
    context: dict[str, object] = {"company": design.company, "names": NAMES, "cap": design.dial.most_citations}
    context["interwoven"] = design.dial.is_interwoven
    files = under("workspace", TEMPLATES.render_folder("workspace", context) | archive.documents(range(ARCHIVE_CLOSES)))
    programs = check_sources(checks.__name__)
    for stage in design.stages:
        paths = {"answers": answers_path(stage.number), "page": page_path(stage.number), "number": stage.number}
        arrived = archive.documents(days_of(stage.number))
        instruction = tidy(TEMPLATES.render(f"requests/{stage.work}.md.j2", paths | {"arrived": sorted(arrived)}))
        milestone = {
            "instruction.md": instruction,
            "hint.md": TEMPLATES.render(f"hints/{stage.work}.md", {}),
            **under("reveal", work.given(stage) | arrived | {f"requests/{stage.id}.md": instruction}),
            **under("checks", programs | {"due.json": json.dumps(work.plan(stage, due=True))}),
            **under("solution", work.handed_in(stage)),
            **near_misses(work, stage),
        }
        if design.workload in (Workload.LOW, Workload.MEDIUM):
            milestone |= under("alternatives/retyped", retyped(work, stage))
        if stage.number == 1:
            milestone["checks/kept.json"] = json.dumps({it.id: work.plan(it, due=False) for it in design.stages})
            milestone |= shortcuts(design, archive, work)
        files |= under(f"milestones/{stage.id}", milestone)
    return files
