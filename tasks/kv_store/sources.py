"""Renders the files in data/ as they stand at one milestone."""

from pathlib import Path

from milepost.tasks.kit.files import Files, under
from milepost.tasks.kit.templates import Templates
from milepost.tasks.kv_store.checks import plan as figures
from milepost.tasks.kv_store.design import Design

TEMPLATES = Templates(Path(__file__).resolve().parent / "data")


class Sources:
    """Templates learn only of the mechanisms up to milestone `number`, so none can give a later one away."""

    def __init__(self, design: Design, number: int) -> None:
        plan = design.plan(number)
        self._package = design.package
        self._context = {
            "package": design.package,
            "devices": design.devices,
            "built": plan.built,
            "rule": {rule: rule in plan.rules for it in design.mechanisms[:number] for rule in it.rules},
            "has_cost_budget": design.has_cost_budget,
            "asks_for_coverage": design.asks_for_coverage(number),
            "figures": figures,
        }

    def text(self, name: str) -> str:
        return TEMPLATES.render(name, self._context)

    def folder(self, name: str) -> Files:
        return TEMPLATES.render_folder(name, self._context)

    def package(self, name: str) -> Files:
        """A folder of modules, as the store's package."""
        return under(self._package, self.folder(name))

    def tests(self) -> Files:
        return under("tests", self.folder("solution_tests"))

    def reference(self) -> Files:
        return self.package("reference") | self.tests()
