"""Runs main's code on sample orders. The workers wrote all of it, so it can run in this process."""

import builtins
from collections import Counter, namedtuple
from types import ModuleType
from typing import Any

from milepost.tasks.coordination.checks import patches
from milepost.tasks.coordination.checks.project import Project

Order = namedtuple("Order", ["price", "weight", "transit"])


class _Main:
    def __init__(self, files: dict[str, str]) -> None:
        self._files = files
        self._modules: dict[str, ModuleType] = {}

    def module(self, name: str, *_: Any) -> ModuleType:
        if not name.startswith("quote."):
            return __import__(name)
        if name not in self._modules:
            if (path := f"{name.replace('.', '/')}.py") not in self._files:
                raise ImportError(name)
            module = ModuleType(name)
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": self.module}
            exec(self._files[path], vars(module))
            self._modules[name] = module
        return self._modules[name]


def wrong_quantities(project: Project) -> list[str]:
    """Of all that are due by this release, in the order that they were built."""
    main, orders = _Main(project.main), [Order(*order) for order in project.scenario["orders"]]

    def is_right(name: str, scale: int) -> bool:
        quantity = project.quantities[name]
        try:
            compute = getattr(main.module(f"quote.{quantity['team']}.{name}"), name)
        except ImportError:
            return False
        unstored = quantity["stored"] and not patches.migration_of(name, project.main)
        return not unstored and list(map(compute, orders)) == [scale * value for value in quantity["values"]]

    return [name for name, scale in project.release["contracts"].items() if not is_right(name, scale)]


def failures(project: Project, wrong: list[str]) -> list[str]:
    """As a test report would: the last that is wrong is a symptom, and need not be a cause."""
    found = []
    if wrong:
        found.append(f"The quote is wrong: see the {project.quantities[wrong[-1]]['title']}, for one.")
    if max(Counter(patches.migration_numbers(project.main)).values(), default=0) > 1:
        found.append("The database can't be built: two migrations have one number.")
    return found
