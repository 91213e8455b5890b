"""Lays out the workspace and each milestone's folder."""

import json
from pathlib import Path

from milepost.tasks.incident import checks
from milepost.tasks.incident.checks import reading
from milepost.tasks.incident.checks.fleet import CORES
from milepost.tasks.incident.checks.remedy import MOST_REVERTS
from milepost.tasks.incident.design import GROWTH, Design, Incident, replicas_in
from milepost.tasks.incident.estate import TEMPLATES
from milepost.tasks.incident.telemetry import telemetry
from milepost.tasks.incident.timeline import DAY, stamp, traffic
from milepost.tasks.incident.write_ups import citable_rows, write_ups
from milepost.tasks.kit.check_programs import check_sources
from milepost.tasks.kit.files import Files, under
from milepost.tasks.kit.templates import tidy


def task_files(design: Design) -> Files:
    context = {
        "cores": CORES,
        "most_reverts": MOST_REVERTS,
        "growth": round(100 * (GROWTH - 1)),
        "fronts": list(design.estate["peaks"]),
        "jobs": list(design.estate["jobs"]),
    }
    workspace = TEMPLATES.render_folder("workspace", context)
    files = under("workspace", workspace | {"tools/reading.py": Path(reading.__file__).read_text(encoding="utf-8")})
    programs = check_sources(checks.__name__)
    for incident in design.incidents:
        seen = telemetry(design, incident)
        facts = {
            "incident": incident,
            "paged": seen.loudest,
            "time": stamp(incident.day, seen.outage[0])[-5:],
            "replicas": replicas_in(incident.plot.draft.state),
        }
        plans = {"findings.json": _findings(design, incident), "remedy.json": _replay(design, incident)}
        milestone = {
            "instruction.md": tidy(TEMPLATES.render("instruction.md.j2", facts)),
            "hint.md": TEMPLATES.render("hint.md.j2", facts),
            **under(f"reveal/telemetry/{incident.date}", seen.files),
            **under("checks", programs | {name: json.dumps(plan) for name, plan in plans.items()}),
            **write_ups(design, incident, seen),
        }
        files |= under(f"milestones/{incident.id}", milestone)
    return files


def _findings(design: Design, incident: Incident) -> dict[str, object]:
    return {
        "path": f"reports/{incident.date}/findings.json",
        "bottleneck": incident.plot.bottleneck,
        "causes": citable_rows(design, incident),
        "borderline": [change.id for change in incident.plot.borderline],
    }


def _replay(design: Design, incident: Incident) -> dict[str, object]:
    draft, random = incident.plot.draft, design.hidden_chance(f"replay/{incident.day}")
    return {
        "path": f"reports/{incident.date}/remedy.json",
        "estate": draft.estate,
        "state": draft.state,
        "revertible": {change.id: (change.scales, change.before) for change in draft.in_force if not change.needed},
        "most_replicas": incident.most_replicas,
        "day": [(level * GROWTH * random.uniform(0.95, 1), jobs) for level, jobs in map(traffic, DAY)],
    }
