"""One revision of the specification, and what follows from it: pages, controllers and possible faults."""

import tomllib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from milepost.tasks.kit.files import edited
from milepost.tasks.kit.templates import Templates
from milepost.tasks.test_writing.checks.controllers import Call, Controllers
from milepost.tasks.test_writing.machines import ARGUMENTS, Machine

DATA = Templates(Path(__file__).parent / "data")
CORES = ("deadlines", "countdowns", "wheel")


@dataclass(frozen=True)
class Fault:
    """An edit of one machine's code, and calls that are meant to show it."""

    name: str
    machine: str
    old: str
    new: str
    script: tuple[Call, ...]
    misreads_rule: bool = False


@dataclass(frozen=True)
class Revision:
    machines: tuple[Machine, ...]
    numbers: dict[str, int]
    rules: dict[str, bool]

    def flipped(self, rule: str) -> "Revision":
        return Revision(self.machines, self.numbers, self.rules | {rule: not self.rules[rule]})

    def text(self, machine: str, file: str, **more: object) -> str:
        return DATA.render(f"machines/{machine}/{file}.j2", {**self.numbers, **self.rules, **more})

    @cached_property
    def pages(self) -> dict[str, str]:
        """The file name of each machine's page."""
        return {it.name: f"{number:02}-{it.name}.md" for number, it in enumerate(self.machines, start=1)}

    @cached_property
    def commands(self) -> dict[str, list[list[str | int]]]:
        """Each command's possible argument lists."""
        names = [name for machine in self.machines for name in machine.commands]
        return {name: [[it] for it in ARGUMENTS.get(name, ())] or [[]] for name in names}

    @cached_property
    def controllers(self) -> Controllers:
        cores = [f"{DATA.render(f'core/{it}.py', {})}\n\n{DATA.render('core/post.py', {})}" for it in CORES]
        return Controllers(cores, {it.name: self.text(it.name, "code.py") for it in self.machines})

    def build(self, faults: list[Fault]) -> str:
        """A controller as one module."""
        sources = self.controllers.machines
        for fault in faults:
            sources = edited(sources, fault.machine, fault.old, fault.new)
        factory = f"def new_post():\n    return Post([{', '.join(name.title() for name in sources)}])\n"
        return "\n\n".join([self.controllers.cores[0], *sources.values(), factory])

    def faults(self) -> list[Fault]:
        """All whose scripts use only commands that exist by now."""
        found = []
        for name, source in self.controllers.machines.items():
            table = tomllib.loads(self.text(name, "faults.toml", **self._phrases))
            for rule, script in table["rules"].items():
                twin = self.flipped(rule).text(name, "code.py")
                found.append(Fault(f"misreading_{rule}", name, source, twin, _parse(script), misreads_rule=True))
            for slip, (old, new, script) in table["slips"].items():
                edited({name: source}, name, old, new)  # raises if the slip no longer fits
                found.append(Fault(slip, name, old, new, _parse(script)))
        return [it for it in found if all(call[0] in self.commands for call in it.script)]

    @cached_property
    def _phrases(self) -> dict[str, object]:
        """Steps that scripts share, which depend on the machines that are present."""
        go = "tap A; plug"
        leave = f"wait {self.numbers['release']}; unplug" if "latch" in self.pages else "unplug"
        to_limit = f"{go}; {'trip; ' if 'thermal' in self.pages else ''}wait {self.numbers['limit']}"
        return {"has": self.pages, "go": go, "leave": leave, "again": f"tap A; {leave}; {go}", "to_limit": to_limit}


def _parse(script: str) -> tuple[Call, ...]:
    steps = (step.split() for step in script.split(";"))
    return tuple((command, *(int(it) if it.isdigit() else it for it in rest)) for command, *rest in steps)
