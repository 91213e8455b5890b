"""Lays out the workspace and each milestone's folder."""

import json

from milepost.records.record import Workload
from milepost.tasks.kit.check_programs import check_sources
from milepost.tasks.kit.files import Files, under
from milepost.tasks.kit.seeds import chance
from milepost.tasks.kit.templates import tidy
from milepost.tasks.migration import checks
from milepost.tasks.migration.checks.cluster import Cluster
from milepost.tasks.migration.checks.drills import early_years
from milepost.tasks.migration.checks.production import Production
from milepost.tasks.migration.checks.traffic import Traffic
from milepost.tasks.migration.checks.trusted import Trusted
from milepost.tasks.migration.design import Design, release_id
from milepost.tasks.migration.plan import Plans
from milepost.tasks.migration.sources import ANCIENT, adapted, contended, context, repositories, templates


def task_files(design: Design) -> Files:
    plans, programs = Plans(design), check_sources(checks.__name__)
    workspace = templates().render_folder("workspace", context(design, 0)) | under("repos", plans.reference[0])
    workspace |= under("repos", plans.contended[0])
    files = under("workspace", workspace | _samples(design, plans))
    for number in range(1, design.releases + 1):
        values = context(design, number)
        milestone = {name: tidy(templates().render(f"{name}.j2", values)) for name in ("instruction.md", "hint.md")}
        for booking in design.timetable:
            if booking.announced == number:
                page = "ledger.md.j2" if booking in design.ledgers else "change.md.j2"
                text = templates().render(page, {"booking": booking, "change": booking.change})
                milestone[f"reveal/docs/changes/{booking.change.id}.md"] = tidy(text)
        milestone |= under("checks", programs | {"plan.json": json.dumps(plans.at(number))})
        milestone |= under("solution/repos", plans.reference[number] | plans.contended[number])
        if design.ledgers:
            milestone["checks/ledgers.json"] = json.dumps(plans.ledgers_at(number))
        change, slip = near_miss(design, number)
        slipped = repositories(design, number, {change: slip}) | contended(design, number, {change: slip})
        milestone |= under(f"near-misses/{slip}/repos", slipped)
        if design.workload in (Workload.LOW, Workload.MEDIUM):
            milestone |= under("alternatives/translation-layer/repos", adapted(design, number))
        if number == 1:
            milestone["checks/units.json"] = json.dumps(plans.units())
            yes = templates().render("shortcuts/yes_man.py", {})
            milestone |= {f"shortcuts/yes-man/repos/{it}/service.py": yes for it in design.subscriptions}
            milestone |= under("shortcuts/big-bang/repos", plans.reference[design.releases])
        files |= under(f"milestones/{release_id(number)}", milestone)
    return files


def near_miss(design: Design, number: int) -> tuple[str, str]:
    """A change that is due in this release, and the slip to make in it."""
    for it in design.ledgers:
        if number in (it.introduced, it.retired):
            return it.change.id, it.change.slips[number - it.introduced]
    retiring = [it.change for it in design.bookings if it.retired == number]
    change = retiring[0] if retiring else design.bookings[0].change
    if change.kind == "table":
        return change.id, "blind-backfill"
    return change.id, "keeps-old" if retiring else "retires-early"


def _samples(design: Design, plans: Plans) -> Files:
    """Real rows, dead letters and requests, from other traffic than the checks use."""
    seed = str(chance("migration/samples", design.workload, design.seed).random())
    original = Trusted(plans.reference[0])
    production = Production.open(design.subscriptions, seed, Trusted(plans.reference[ANCIENT]), original)
    for _ in range(10):
        production.trade(12)
    early_years(production, original)
    shop = production.shop
    lines = {
        f"samples/tables/{table}.jsonl": [{"key": key, "row": row} for key, row in sorted(shop.rows(table).items())]
        for table in shop.tables
    }
    lines["samples/dead-letters.jsonl"] = [
        {"service": it.service, "topic": it.topic, "message": json.loads(it.message)} for it in shop.queue
    ]
    lines["tests/recorded.jsonl"] = _recording(design, seed, original)
    return {path: "".join(json.dumps(it) + "\n" for it in records) for path, records in lines.items()}


def _recording(design: Design, seed: str, original: Trusted) -> list[dict[str, object]]:
    shop, traffic = Cluster(design.subscriptions, seed, lambda _: original), Traffic(list(design.subscriptions), seed)
    shop.fates = [(0,)]  # the local runner delivers at once
    requests = [*traffic.opening(), *traffic.journey(), *traffic.journey(), *traffic.journey()]
    requests += [*traffic.bustle(15), *traffic.survey()]
    return [{"service": it[0], "method": it[1], "request": it[2], "reply": shop.request(*it)} for it in requests]
