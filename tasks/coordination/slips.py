"""The ways in which a patch can be wrong. Each is a change to its quantity that shows in the integration tests."""

from collections.abc import Mapping, Sequence
from random import Random

from milepost.tasks.coordination.checks.patches import Record, needs_unit_of
from milepost.tasks.coordination.quantities import RULES, Catalogue


def misreadings(catalogue: Catalogue, quantity: Record) -> list[Record]:
    """Those that the brief and the patch are enough to show."""
    digits = str(quantity["setting"])
    slips: list[Record] = [{"setting": int(digits[:-2] + digits[:-3:-1])}]
    slips += [{"formula": other}] if (other := RULES[quantity["formula"]].mistaken_for) else []
    return [it for it in slips if catalogue.values(quantity | it) != quantity["values"]]


def wrong_conversions(catalogue: Catalogue, quantity: Record, scales: Mapping[str, int], divisor: int) -> list[Record]:
    """An input whose unit has changed is divided by `divisor`, and not by its scale."""
    slips = []
    for name in quantity["inputs"]:
        if scales.get(name, 1) != 1 and needs_unit_of(quantity, name):
            misread = [value * scales[name] // divisor for value in catalogue.quantities[name]["values"]]
            if catalogue.values(quantity, {name: misread}) != quantity["values"]:
                slips.append({"divisors": {name: divisor}})
    return slips


def oversights(rng: Random, catalogue: Catalogue, quantity: Record, shipped: Sequence[str]) -> list[Record]:
    """For a new quantity: no migration, or an input under the old name of another."""
    first, *rest = quantity["inputs"]
    slips: list[Record] = [{"stored": False}] if quantity["stored"] else []
    dimension = catalogue.quantities.get(first, {}).get("dimension")
    alike = [it for it in map(catalogue.quantities.__getitem__, shipped) if it["dimension"] == dimension]
    if others := [it for it in alike if it["aliases"] and it["name"] not in quantity["inputs"]]:
        other = rng.choice(others)
        slip = {"inputs": [other["name"], *rest]}
        slip["by_alias"] = quantity["by_alias"] | {other["name"]: other["aliases"][-1]}
        slips += [slip] * 2 * (catalogue.values(quantity | slip) != quantity["values"])
    return slips
