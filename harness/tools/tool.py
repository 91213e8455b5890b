"""A tool as the harness knows it: its contract, and what is hidden from the agent."""

import random
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from milepost.harness.tools.contract import Contract
from milepost.records.workspaces.tree import Tree


class Fault(Struct, frozen=True, kw_only=True):
    error: str
    rate: float = 0
    calls: tuple[int, ...] = ()
    when: Literal["before", "after"] = "before"  # the tool's effect


@dataclass(frozen=True)
class Tool:
    contract: Contract
    run: str
    files: Tree
    faults: tuple[Fault, ...]

    def fault_at(self, task: str, attempt: int, call: int) -> Fault | None:
        """Each call has a draw of its own, so that nothing else that happens in the run can change it."""
        dice = random.Random(repr((task, attempt, self.contract.name, call)))
        return next((fault for fault in self.faults if dice.random() < fault.rate or call in fault.calls), None)
