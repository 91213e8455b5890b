"""Plausible wrong solutions: the reference with a rule misread, or with a slip from data/slips.toml."""

import tomllib
from dataclasses import dataclass, replace

from milepost.tasks.kit.files import Files, edited
from milepost.tasks.kv_store.design import Design
from milepost.tasks.kv_store.sources import Sources


@dataclass(frozen=True)
class NearMiss:
    name: str
    files: Files
    caught_by: str


def near_misses(design: Design, number: int) -> list[NearMiss]:
    mechanism = design.mechanisms[number - 1]
    found = [
        NearMiss(
            name="misreads-" + rule.replace("_", "-"),
            files=Sources(replace(design, rules=design.rules ^ {rule}), number).reference(),
            caught_by="behaviour" if number > 1 else "requests",
        )
        for rule in mechanism.rules
    ]
    sources = Sources(design, number)
    for slip in tomllib.loads(sources.text("slips.toml")).get(mechanism.id, []):
        files = edited(sources.reference(), f"{design.package}/{slip['file']}", slip["old"], slip["new"])
        found.append(NearMiss(slip["name"], files, slip["caught_by"]))
    return found
