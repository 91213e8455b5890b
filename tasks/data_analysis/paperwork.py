"""What the agent reads: requests, the sources' pages, notices and hints."""

import tomllib
from functools import cache
from math import fsum
from typing import Any

from milepost.tasks.data_analysis.design import MODELS, REGISTERS, Defect, Design
from milepost.tasks.data_analysis.periods import COLUMNS, Period, file_name
from milepost.tasks.data_analysis.solutions import TEMPLATES
from milepost.tasks.data_analysis.world import BRANCHES
from milepost.tasks.kit.files import Files
from milepost.tasks.kit.templates import tidy

IDLE_NOTICES = 5


@cache
def wording() -> dict[str, Any]:
    return tomllib.loads(TEMPLATES.render("wording.toml", {}))


def instruction(design: Design, number: int, last: Period) -> str:
    """Its one control total is too coarse to show that the figure is right, and blind to how it is split."""
    request = design.requests[number - 1]
    total = fsum(last.truths[request.figure]["values"].values())
    context = {
        "request": request,
        "number": number,
        "opening": wording()["requests"][request.figure],
        "rules": wording()["rules"].get(request.figure, "").strip(),
        "new": [file_name(design, it) for it in request.brings],
        "traced": [file_name(design, it) for it in ((request.traced,) if request.traced else request.journals)],
        "month": last.month.name,
        "total": f"{float(f'{total:.2g}'):,.0f}",
    }
    return tidy(TEMPLATES.render("instruction.md.j2", context))


def source_pages(design: Design, number: int) -> Files:
    pages = {}
    for source in design.requests[number - 1].brings:
        context = {
            "file": file_name(design, source),
            "about": wording()["sources"][source].strip(),
            "style": design.formats[source],
            "columns": [] if source in REGISTERS else COLUMNS[design.formats[source]].split(),
            "foreign": source == "deliveries",
            "negotiated": design.negotiated,
        }
        pages[f"sources/{source}.md"] = tidy(TEMPLATES.render("source.md.j2", context))
    return pages


def notices(design: Design, number: int) -> Files:
    """A notice says what changed in some system, never what to do. Defects that the data alone proves have none."""
    random, request = design.random(f"notices/{number}"), design.requests[number - 1]
    idle = design.random("notices").sample(wording()["idle"], len(wording()["idle"]))
    # None comes twice, which would show it to be idle. The first bundle takes all that the others leave.
    each = min(IDLE_NOTICES, len(idle) // (len(design.requests) + 5))
    start = (len(design.requests) - number) * each
    end = None if number == 1 and design.negotiated else start + each
    texts = [(it, random.choice(request.journals)) for it in idle[start:end]]
    for defect in design.defects:
        if _announced(design, defect) == number and (text := wording()["defects"][defect.kind].get("notice")):
            texts.append((text, defect.source))
    random.shuffle(texts)
    entries = [
        text.format(
            source=source,
            login=design.training_login,
            branch=random.choice(BRANCHES),
            model=random.choice(MODELS),
            firmware=random.choice(design.firmwares),
        )
        for text, source in texts
    ]
    body = "".join(f"\n- {it}" for it in entries)
    return {f"notices/{number:02}.md": f"# From the operations board, bundle {number}\n{body}\n"}


def _announced(design: Design, defect: Defect) -> int:
    """From high up, all that concerns the tills is posted at the start, long before some of it matters."""
    return 1 if design.negotiated and defect.source in ("tills", "corrections") else defect.mended_from


def hint(design: Design, number: int) -> str:
    found = [
        f"- {it.source}{''.join(f', {trait} {value}' for trait, value in it.scope.items())}: "
        + wording()["defects"][it.kind]["hint"].format(design=design)
        for it in design.defects
        if number in (it.milestone, it.mended_from)
    ]
    if design.negotiated and number == 1:
        found.append(f"- settlements: the fee is {design.fee_share:.2%}, and {design.fee_each:.2f} for each payment.")
    opening = f"For {design.requests[number - 1].figure}, keep honest repeat purchases, and all your earlier repairs."
    return "\n".join([opening, "", *found]).strip() + "\n"
