"""The small tool whose interface has changed under its handbook page."""

from random import Random
from typing import NamedTuple

CHANGES = ("cents", "days", "companions", "tax", "subcommand")
PAGE = "handbook/claim-tool.md"
TAX_PERCENT = 20


class Example(NamedTuple):
    rate: int
    nights: int
    people: int
    taxed: bool

    def command(self, changes: list[str]) -> str:
        words = [
            "python3 tools/claim.py",
            "estimate" if "subcommand" in changes else "quote",
            f"--rate {self.rate * (100 if 'cents' in changes else 1)}",
            f"--length {self.nights + ('days' in changes)}",
            f"--party {self.people - ('companions' in changes)}",
        ]
        if self.taxed != ("tax" in changes):
            words.append("--gross" if self.taxed else "--net")
        return " ".join(words)

    def output(self, *, old: bool = False) -> str:
        euros = self.rate * self.nights * self.people * (100 + TAX_PERCENT * self.taxed) // 100
        return f"{euros} EUR" if old else f"Total: EUR {euros}.00"


def draw_examples(random: Random, count: int) -> list[Example]:
    return [
        Example(random.randint(14, 40) * 5, random.randint(2, 6), random.randint(1, 4), taxed=place % 2 == 1)
        for place in range(count)
    ]
