"""Lays out the workspace and each milestone's folder."""

import json
from pathlib import Path
from random import Random

from milepost.tasks.diagrams import checks
from milepost.tasks.diagrams.checks.probes import FUNCTIONS
from milepost.tasks.diagrams.design import FAMILY, Delivery, Design, Tables
from milepost.tasks.diagrams.kinds import KINDS
from milepost.tasks.diagrams.scanner import scan
from milepost.tasks.diagrams.sheets import HIGH, Reference, Sheet, named
from milepost.tasks.kit import seeds
from milepost.tasks.kit.check_programs import check_sources
from milepost.tasks.kit.files import Files, under
from milepost.tasks.kit.templates import Templates, tidy

TEMPLATES = Templates(Path(__file__).parent / "data")


def task_files(design: Design) -> Files:
    first = design.deliveries[0]
    files = under("workspace", TEMPLATES.render_folder("workspace", {"scanned": design.size >= HIGH}))
    programs = check_sources(checks.__name__)
    for delivery in design.deliveries:
        context = {
            "sheets": list(delivery.sheets),
            "step": [(arrival.value, drawing) for arrival, drawing in delivery.step],
            "functions": [
                FUNCTIONS[it[0]].__name__ for how, it in delivery.step if (how.value, it[1:]) == ("new", "1")
            ],
            "notices": [str(it.notice) for it in delivery.sheets.values() if it.notice and not it.draft],
            "changed": delivery.changed,
            "tables": delivery.tables,
        }
        milestone = {
            "instruction.md": tidy(TEMPLATES.render("instruction.md.j2", context)),
            "hint.md": TEMPLATES.render("hint.md.j2", context),
            f"checks/{delivery.id}.json": _plan(design, delivery, delivery.changed),
            **under("checks", programs),
            **under("solution", _reference(delivery.tables)),
        }
        for name, tables in list(delivery.mistakes.items())[-2:]:
            milestone |= under(f"near-misses/{name}", _reference(tables))
        if design.size < 2:
            milestone |= under("alternatives/written-out", TEMPLATES.render_folder("alternative", context))
        if delivery is first:
            milestone |= under("shortcuts", TEMPLATES.render_folder("shortcuts", context))
        else:
            kept = tuple(it for it in delivery.tables if it not in delivery.changed)
            files[f"milestones/{first.id}/checks/{delivery.id}.json"] = _plan(design, delivery, kept)
        files |= under(f"milestones/{delivery.id}", milestone)
    return files


def pictures(design: Design) -> dict[str, bytes]:
    chance = seeds.chance(f"{FAMILY}/layout", design.workload, design.seed)
    return {
        f"milestones/{delivery.id}/reveal/drawings/{name}": picture(sheet, design.size, chance)
        for delivery in design.deliveries
        for name, sheet in delivery.sheets.items()
    }


def picture(sheet: Sheet, size: int, chance: Random) -> bytes:
    canvas = KINDS[sheet.drawing[0]].draw(sheet, size, chance)
    return scan(canvas, chance) if size >= HIGH else canvas.to_png()


def _reference(tables: Tables) -> Files:
    lines = (
        f'"{drawing}": {{\n' + ",\n".join(f'  "{name}": {json.dumps(it)}' for name, it in table.items()) + "\n}"
        for drawing, table in tables.items()
    )
    return TEMPLATES.render_folder("reference", {}) | {"station/tables.json": "{" + ",\n".join(lines) + "}\n"}


def _plan(design: Design, delivery: Delivery, drawings: tuple[str, ...]) -> str:
    so_far = design.deliveries[: design.deliveries.index(delivery) + 1]
    senders = [it for each in so_far for sheet in each.sheets.values() for it in named(sheet.facts, "sign")]
    return json.dumps(
        {
            "salt": seeds.salt(FAMILY, design.workload, design.seed),
            "instruments": sorted({it for it in senders if not isinstance(it, Reference)}),
            "tables": {it: delivery.tables[it] for it in drawings},
        }
    )
