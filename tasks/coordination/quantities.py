"""What the library computes: each quantity's rule, in words and in numbers. The workers' code is written apart."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from random import Random

from milepost.tasks.coordination.checks.patches import UNITS, Record

QUALIFIERS = (
    *("handling", "fuel", "customs", "weekend", "remote", "packing", "return", "cold", "bulk", "express"),
    *("storage", "dock", "night", "border", "peak", "pallet", "liftgate", "rural", "hazard", "ferry"),
    *("island", "airport", "fragile", "holiday", "transfer", "pickup", "crate", "tunnel"),
)
NOUNS = {"money": ("fee", "charge", "levy", "deposit"), "mass": ("weight", "load"), "time": ("delay", "wait")}
ORDERS = 16
FIELDS = {"price": "money", "weight": "mass", "transit": "time"}


@dataclass(frozen=True)
class Rule:
    words: str
    value: Callable[[Sequence[int], int], int]
    mistaken_for: str | None
    inputs: int = 1


RULES = {
    "share-down": Rule("{n}% of {0}, rounded down", lambda it, n: it[0] * n // 100, "share-up"),
    "share-up": Rule("{n}% of {0}, rounded up", lambda it, n: (it[0] * n + 99) // 100, "share-down"),
    "at-most": Rule("{0}, up to a limit of {n} {unit}", lambda it, n: min(it[0], n), "at-least"),
    "at-least": Rule("{0}, or {n} {unit} if that is more", lambda it, n: max(it[0], n), "at-most"),
    "sum": Rule("{0} and {1} together, plus {n} {unit}", lambda it, n: sum(it) + n, "larger", 2),
    "larger": Rule("{n} {unit} more than the greater of {0} and {1}", lambda it, n: max(it) + n, "sum", 2),
    "per-started": Rule(
        "{n} {unit} for each 50 {of} of {0}, or part of that", lambda it, n: (it[0] + 49) // 50 * n, "per-whole"
    ),
    "per-whole": Rule("{n} {unit} for each full 50 {of} of {0}", lambda it, n: it[0] // 50 * n, "per-started"),
    "top-up": Rule("{0}, plus {n} {unit} unless {1} is nil", lambda it, n: it[0] + n * bool(it[1]), None, 2),
}


class Catalogue:
    """Quantities by name, with the order's own fields to build on."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self.orders = [[rng.randrange(300, 40_000) for _ in FIELDS] for _ in range(ORDERS)]
        self.quantities: dict[str, Record] = {}
        self._known: dict[str, Record] = {
            name: {"title": f"order's {name}", "dimension": dimension, "values": [it[at] for it in self.orders]}
            for at, (name, dimension) in enumerate(FIELDS.items())
        }
        names = {dimension: list(product(QUALIFIERS, nouns)) for dimension, nouns in NOUNS.items()}
        self._names = {dimension: rng.sample(pairs, len(pairs)) for dimension, pairs in names.items()}
        self._aliases = iter(rng.sample(range(100, 1000), 400))

    def add(self, team: str, first: str, others: Sequence[str], aliases: int) -> Record:
        """One that is computed from `first`, and perhaps from one of `others`. It has up to `aliases` old names."""
        rng = self._rng
        # A quantity that hardly varies would hide the faults of those that it is built on.
        drawn = [self._draw_rule(first, others) for _ in range(12)]
        rule = max(drawn, key=lambda it: min(len(set(self.values(it))), ORDERS // 2))
        words = self._names[rule["dimension"]].pop()
        known_as = {it: self._known[it].get("aliases") for it in rule["inputs"]}
        quantity: Record = rule | {
            "name": "_".join(words),
            "title": " ".join(words),
            "team": team,
            "stored": rng.random() < 0.6,
            "aliases": [f"col{next(self._aliases)}" for _ in range(rng.randint(0, aliases))],  # each of the one before
            "by_alias": {it: names[-1] for it, names in known_as.items() if names and rng.random() < 0.8},
        }
        quantity["values"] = self.values(quantity)
        self.quantities[quantity["name"]] = self._known[quantity["name"]] = quantity
        return quantity

    def _draw_rule(self, first: str, others: Sequence[str]) -> Record:
        rng, source = self._rng, self._known[first]
        dimension, rest = source["dimension"], [name for name in (*others, *FIELDS) if name != first]
        peers = [name for name in rest if self._known[name]["dimension"] == dimension]
        formulas = [name for name in RULES if peers or name not in ("sum", "larger")]
        formula = rng.choice(formulas) if self._names[dimension] else "per-started"
        if formula.startswith("per-"):
            dimension = rng.choice([it for it, names in self._names.items() for _ in names])
        ranges = {"share": (45, 160), "per": (31, 75)}.get(formula.partition("-")[0], (12, 990))
        middle = sorted(source["values"])[ORDERS // 2]
        return {
            "dimension": dimension,
            "formula": formula,
            "inputs": [first, rng.choice(rest if formula == "top-up" else peers or rest)][: RULES[formula].inputs],
            "setting": middle + rng.randrange(9) if formula.startswith("at-") else rng.randrange(*ranges),
        }

    def values(self, quantity: Record, misread: Mapping[str, list[int]] | None = None) -> list[int]:
        columns = [(misread or {}).get(name) or self._known[name]["values"] for name in quantity["inputs"]]
        value, setting = RULES[quantity["formula"]].value, quantity["setting"]
        return [value(inputs, setting) for inputs in zip(*columns, strict=True)]

    def in_words(self, quantity: Record) -> str:
        inputs = [self._known[name] for name in quantity["inputs"]]
        units = {"unit": UNITS[quantity["dimension"]][1], "of": UNITS[inputs[0]["dimension"]][1]}
        titles = [f"the {it['title']}" for it in inputs]
        return RULES[quantity["formula"]].words.format(*titles, n=quantity["setting"], **units)
