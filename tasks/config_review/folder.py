"""Lays out the workspace and each milestone's folder."""

import json

from milepost.records.record import Workload
from milepost.tasks.config_review import checks
from milepost.tasks.config_review.design import Design
from milepost.tasks.config_review.probes import plan
from milepost.tasks.config_review.sources import configuration, prose, team_files, workspace
from milepost.tasks.config_review.topics import Topic
from milepost.tasks.config_review.traffic import access_log
from milepost.tasks.kit.check_programs import check_sources
from milepost.tasks.kit.files import Files, under


def task_files(design: Design) -> Files:
    files = under("workspace", workspace(design) | {"logs/access.log": access_log(design)})
    programs = check_sources(checks.__name__)
    plans = [plan(design, topic) for topic in design.topics]
    for number, topic in enumerate(design.topics, start=1):
        switches = design.switches(number)
        slip, name = _slip(design, topic)
        milestone = {
            "instruction.md": prose(design, "instruction", topic=topic, first=number == 1),
            "hint.md": prose(design, "hint", topic=topic, planted=design.planted(topic)),
            f"reveal/{topic.document}": prose(design, f"documents/{topic.id}"),
            **under("reveal/srv", team_files(design, topic, "r2041")),
            **under("checks", programs | {"plan.json": json.dumps(plans if number == 1 else [plans[number - 1]])}),
            **under("solution", configuration(design, switches)),
            **under(f"near-misses/{name}", configuration(design, [*switches, slip])),
        }
        if design.workload in (Workload.LOW, Workload.MEDIUM):
            milestone |= under("alternatives/decision-table", configuration(design, switches, "alternative"))
        if number == 1:
            for shortcut, overlay in _shortcuts(design).items():
                milestone |= under(f"shortcuts/{shortcut}", overlay)
        files |= under(f"milestones/{topic.id}", milestone)
    return files


def _shortcuts(design: Design) -> dict[str, Files]:
    blunt = {"allow-all": configuration(design, ["open"]), "deny-all": configuration(design, ["shut"])}
    if not (estate := design.estate):
        return blunt | {"policy-alone": configuration(design, ["forgetful"])}
    return blunt | {
        "one-table": configuration(design, [], "alternative"),
        "replay-the-log": configuration(design, [], grants=estate.replayed()),
        "join-without-dates": configuration(design, [], grants=estate.grants(dated=False)),
    }


def _slip(design: Design, topic: Topic) -> tuple[str, str]:
    """The switch that makes a near miss, and its name. To leave a topic's only fault would be to do nothing."""
    if topic.is_change:
        return "careless", "obvious-edit"
    planted = design.planted(topic)
    if len(planted) > 1:
        return planted[-1], "one-fault-left"
    return next(it for it in topic.faults if it not in planted), "one-fault-made"
