"""Runs a suite on the controllers of one milestone."""

import json
import os
from functools import partial

from milepost.tasks.kit.sealing import hidden_text, seal
from milepost.tasks.kit.verdict import RejectedError
from milepost.tasks.test_writing.checks.controllers import Controllers
from milepost.tasks.test_writing.checks.suite import OverBudgetError, Run, Suite

Edit = tuple[str, str, str]
"""A fault: its machine, and the old and new text of its code."""


class Plan:
    def __init__(self) -> None:
        """Reads the present milestone's plan, and seals the check."""
        plan = json.loads(hidden_text(f"{os.environ['MILEPOST_MILESTONE']}.json"))
        self.controllers = Controllers(plan["cores"], plan["machines"])
        self.faults: list[Edit] = plan["faults"]
        self.subject: str = plan["subject"]
        self.first: bool = plan["first"]
        self.open_suite = partial(Suite, hidden_text("runner.py"), plan["commands"], plan["budget"])
        seal()


class Bench:
    def __init__(self, plan: Plan) -> None:
        self._controllers = plan.controllers
        self._suite = plan.open_suite()
        self.recorded = self.run_on_correct(0)
        self._sound_alone: set[str] = set()
        self._last_catch = 0

    def run_on_correct(self, core: int) -> list[Run]:
        return self._suite.run(self._suite.tests, partial(self._controllers.correct, core))

    def catches(self, fault: Edit) -> bool:
        """A repeatable test that gets the same answers does the same, so only the others need to be run again."""
        new_post = partial(self._controllers.faulty, *fault)
        count = len(self.recorded)
        for offset in range(count):
            index = (self._last_catch + offset) % count  # related faults are mostly caught by neighbouring tests
            run = self.recorded[index]
            post = new_post()
            if not run.passed or all(post.call(*call) == answer for call, answer in run.answers):
                continue
            try:
                if self._suite.run([run.test], new_post)[0].passed:
                    continue
            except OverBudgetError:  # it waits for something that the fault prevents
                self._suite.restart()
            self._confirm(run.test)
            self._last_catch = index
            return True
        return False

    def _confirm(self, test: str) -> None:
        """The failure must come from the fault, and not from being run alone or again."""
        if test not in self._sound_alone:
            if not self._suite.run([test], partial(self._controllers.correct, 0))[0].passed:
                raise RejectedError(f"{test[:200]} fails on a correct controller when it is run again, alone.")
            self._sound_alone.add(test)
