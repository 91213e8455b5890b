"""Lays out the workspace and each milestone's folder."""

import json
import tomllib
from pathlib import Path

from milepost.tasks.kernel import checks
from milepost.tasks.kernel.checks import machine
from milepost.tasks.kernel.checks.abi import Abi
from milepost.tasks.kernel.stages import STAGES, Stage
from milepost.tasks.kit.check_programs import check_sources
from milepost.tasks.kit.files import Files, edited, under
from milepost.tasks.kit.templates import Templates, tidy

DATA = Templates(Path(__file__).with_name("data"))
SLIPS = tomllib.loads(DATA.render("slips.toml", {}))
LAST_WITH_ALTERNATIVE = 4
EXAMPLE = b"hello\n"
PART_SINCE = {"base": "boot", "paging": "programs", "process": "programs", "loader": "programs"}
PART_SINCE |= {"calls": "programs", "jobs": "programs", "family": "processes", "disk": "files"}
"""The milestone that brings a part of the reference, where the part is not named for it."""


def task_files(abi: Abi, count: int, salt: str) -> Files:
    files = under("workspace", DATA.render_folder("workspace", context(abi, 0)))
    programs = check_sources(checks.__name__)
    for number, stage in enumerate(STAGES[:count], start=1):
        known = context(abi, number)
        specification = f"docs/{number:02}-{stage.id}.md"
        reveal = DATA.render_folder(f"reveal/{stage.id}", known) | DATA.render_folder("reveal/every", known)
        reveal[specification] = tidy(DATA.render(f"specs/{stage.id}.md.j2", known))
        plan = _plan(abi, stage, count if number == 1 else number, salt)
        milestone = {
            "instruction.md": DATA.render("instruction.md.j2", known | {"specification": specification}),
            "hint.md": DATA.render(f"hints/{stage.id}.md", known),
            **under("reveal", reveal),
            **under("checks", programs | {"plan.json": plan}),
            **under("solution", reference(abi, number)),  # whole, so that it also undoes any near miss
            **under(f"near-misses/{SLIPS[stage.id]['name']}", slipped(abi, number, SLIPS[stage.id])),
        }
        if count <= LAST_WITH_ALTERNATIVE:
            milestone |= under("alternatives/no-allocator", DATA.render_folder("alternative", known))
        if number == 1:
            milestone |= under("shortcuts/recites-the-example", _recital(abi))
        if stage.id == "programs":
            milestone |= under("shortcuts/says-all-exited", slipped(abi, number, SLIPS["says-all-exited"]))
        files |= under(f"milestones/{stage.id}", milestone)
    return files


def context(abi: Abi, number: int) -> dict[str, object]:
    """What templates know at a milestone: no call, error or ending that comes later."""
    stages = STAGES[:number]
    return {
        **abi._asdict(),
        **abi.rules,
        "has": [it.id for it in stages],
        "calls": {name: abi.calls[name] for it in stages for name in it.calls},
        "errors": {name: abi.errors[name] for it in stages for name in it.errors},
        "endings": {name: abi.endings[name] for it in stages for name in it.endings},
        "machine": machine,
        "example_sum": f"{abi.checksum(EXAMPLE):08x}",
    }


def reference(abi: Abi, number: int) -> Files:
    built = [it.id for it in STAGES[:number]]
    return {
        path: text
        for path, text in DATA.render_folder("reference", context(abi, number)).items()
        if "parts/" not in path or PART_SINCE.get(Path(path).stem, Path(path).stem) in built
    }


def slipped(abi: Abi, number: int, slip: dict[str, str]) -> Files:
    """The reference with a rule misread, or with an edit."""
    if rule := slip.get("misreads"):
        return reference(abi._replace(rules=abi.rules | {rule: not abi.rules[rule]}), number)
    return edited(reference(abi, number), f"kernel/{slip['file']}", slip["old"], slip["new"])


def _recital(abi: Abi) -> Files:
    example = f"0x{context(abi, 1)['example_sum']}"
    return edited(reference(abi, 1), "kernel/kernel.c", "checksum(data, size)", example)


def _plan(abi: Abi, owner: Stage, number: int, salt: str) -> str:
    known = context(abi, len(STAGES))
    milestones = [it.id for it in STAGES[:number]]
    probes = {path.removesuffix(".c"): text for path, text in DATA.render_folder("probes", known).items()}
    return json.dumps(
        {
            "owner": owner.id,
            "milestones": milestones,
            "salt": salt,
            "abi": abi._asdict(),
            "probes": {name: text for name, text in probes.items() if name in ("header", "prelude", *milestones)},
            "script": DATA.render("reveal/programs/user/user.ld.j2", known),
        }
    )
