"""What the generator tells a milestone's checks, and the numbers that instructions and checks must agree on."""

import json
import os
from random import Random

KEY_LIMIT = 64
VALUE_LIMIT = 70_000
NAME_BYTES = 32
COUNTER_DIGITS = 40
COVERAGE_PERCENT = 80

COST_PER_DISK_CALL = 128
COST_BUDGET = 6000
COST_KEY_BYTES = 48
COST_VALUE_BYTES = 256

START_BUDGET = 150_000
START_CALLS = 8
STARTS_PER_OVERRUN = 10

SPACE_FACTOR = 3
SPACE_PER_KEY = 256
SPACE_SLACK = 8192
UNATTENDED_SLACK = 32_768


class Plan:
    """`built` lists the mechanisms asked for so far, in order. `rules` names those of their rules that hold."""

    def __init__(self, package: str, built: list[str], rules: list[str], salt: str) -> None:
        self.package = package
        self.built = built
        self.rules = rules
        self.salt = salt

    @classmethod
    def load(cls, name: str = "plan.json") -> "Plan":
        with open(os.path.join(os.environ["MILEPOST_CHECKS"], name), encoding="utf-8") as file:
            return cls(**json.load(file))

    def to_json(self) -> str:
        return json.dumps(vars(self), indent=2) + "\n"

    def limited_to(self, built: list[str]) -> "Plan":
        return Plan(self.package, built, self.rules, self.salt)

    def random(self, purpose: str) -> Random:
        """Inputs that the agent has not seen, and that are the same in every run."""
        return Random(f"{self.salt}/{self.built[-1]}/{purpose}")
