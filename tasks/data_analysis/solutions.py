"""The reference, and the work that is built from it."""

import json
import re
from dataclasses import asdict
from pathlib import Path

from milepost.tasks.data_analysis.design import Defect, Design
from milepost.tasks.kit.files import Files
from milepost.tasks.kit.templates import Templates

TEMPLATES = Templates(Path(__file__).parent / "data")
ROUTINE = ("exact_repeats", "resent", "subtotals", "voids")


def known_defects(design: Design, number: int) -> list[Defect]:
    return [it for it in design.defects if it.mended_from <= number]


def pipeline(design: Design, number: int, defects: list[Defect]) -> Files:
    """It holds only the repairs that it uses, so that an agent who is handed it learns nothing of later defects."""
    files = TEMPLATES.render_folder("reference", {})
    files["repairs.py"] = _pruned(files["repairs.py"], [it.kind for it in defects])
    files["figures.py"] = _pruned(files["figures.py"], [it.figure for it in design.requests[:number]])
    details: dict[str, dict[str, object]] = {
        "clock_zone": {"hours": design.hours_off},
        "before_discount": {"discount": design.discount},
        "waived_charge": {"charge": design.waived_charge},
        "training": {"login": design.training_login},
    }
    keys = ("figure", "journals", "by", "measure", "traced")
    plan = {
        "figures": [{key: getattr(it, key) for key in keys} for it in design.requests[:number]],
        "fees": [design.fee_share, design.fee_each] if design.negotiated else None,
        "defects": [asdict(it) | details.get(it.kind, {}) for it in defects],
    }
    return files | {"plan.json": json.dumps(plan, indent=2) + "\n"}


def _pruned(source: str, wanted: list[str]) -> str:
    """Keeps the wanted functions, and the private ones above them that they call."""
    head, *functions = source.strip().split("\n\n\n")
    kept: list[str] = []
    for function in reversed(functions):
        name = re.findall(r"def (\w+)", function)[0]
        if name in wanted or (name.startswith("_") and any(f"{name}(" in it for it in kept)):
            kept.insert(0, function)
    return "\n\n\n".join([head, *kept]) + "\n"


def near_misses(design: Design, number: int) -> dict[str, Files]:
    """One overlooks the milestone's last defect. Where it has none, one takes honest repeats for duplicates."""
    defects = known_defects(design, number)
    if own := [it for it in defects if it.milestone == number]:
        name = "overlooks-" + own[-1].kind.replace("_", "-")
        return {name: pipeline(design, number, [it for it in defects if it is not own[-1]])}
    eager = Defect("lookalikes", design.requests[number - 1].journals[-1], number, {})
    return {"drops-honest-repeats": pipeline(design, number, [*defects, eager])}


def shortcuts(design: Design, number: int) -> dict[str, Files]:
    """Both have failed by the second milestone, so they need no later version."""
    routine = [Defect(kind, "tills", 1, {}) for kind in ROUTINE]
    found = {"count-everything": pipeline(design, number, []), "routine-cleaning": pipeline(design, number, routine)}
    return found if number <= 2 else {}


def alternative(design: Design, number: int) -> Files:
    defects = {it.kind: it for it in known_defects(design, number)}
    return TEMPLATES.render_folder("alternative", {"design": design, "number": number, "defects": defects})
