"""Decisions about limits that nobody asks about, in the words of those that matter, so that no pattern sifts them."""

from random import Random

from milepost.tasks.knowledge_base.company import BODIES, DEPARTMENTS, Company
from milepost.tasks.knowledge_base.facts import FOREVER, Fact, Kind


def stray(random: Random, company: Company, key: int, body: str, day: int, earlier: Fact | None) -> Fact:
    """An amendment of the `earlier` stray, or else a ruling or a delegation."""
    amount, adopted = random.randint(24, 180) * 5, random.random() < 0.8
    if earlier:
        options: list[tuple[Kind, int]] = [("withdrawal", 0)]
        if not earlier.target:
            options += [
                ("start", earlier.start - random.randint(5, 60)),
                ("end", earlier.start + random.randint(20, 200)),
            ]
        if earlier.kind == "ruling":
            options += [("figure", amount), ("raise", random.randint(2, 18) * 5)]
        kind, amount = random.choice(options)
        return Fact(key, kind, body, day, amount=amount, target=earlier.id, adopted=adopted)
    start = day + random.randint(-20, 20)
    end = start + random.randint(10, 200)
    if random.random() < 0.4:
        delegate = random.choice([it for it in BODIES if it != body])
        return Fact(key, "delegation", body, day, delegate, start, end, adopted=adopted)
    scope = random.choice(["", *DEPARTMENTS, *company.departments])
    return Fact(key, "ruling", body, day, scope, start, random.choice([end, end, FOREVER]), amount, adopted=adopted)
