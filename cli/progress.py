"""Shows a run as it goes: a bar with spend on a terminal, and a plain line for each trial elsewhere."""

import sys
import threading
from typing import Any

from tqdm import tqdm

from milepost.records.events import AgentCrashed, Event, Intervened
from milepost.records.plan import Plan
from milepost.records.rates import Rates
from milepost.records.record import Outcome, Record
from milepost.records.summary import dollars
from milepost.records.text import printable

MAX_CRASH_WARNINGS = 5


class Progress:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._bar: tqdm[Any] | None = None
        self._done = 0
        self._metered = 0.0
        self._people = 0.0
        self._some_unknown = False
        self._crashes: set[str] = set()

    def note(self, text: str) -> None:
        tqdm.write(printable(text), file=sys.stderr)

    def on_start(self, plan: Plan, rates: Rates) -> None:
        self._rates = rates
        self._total = len(plan.trials)
        self.note(f"Running {self._total} trial{'s' * (self._total != 1)} in the {plan.sandbox} sandbox.")
        layout = "{bar:24} {n_fmt}/{total_fmt} trials, {elapsed}{postfix}"
        self._bar = tqdm(total=self._total, disable=None, leave=False, miniters=0, bar_format=layout)

    def on_event(self, event: Event) -> None:
        amount = dollars(event, self._rates)
        with self._lock:
            if isinstance(event, AgentCrashed):
                self._warn_of_crash(event.detail)
            if amount is None:
                self._some_unknown = True
            elif isinstance(event, Intervened):
                self._people += amount
            else:
                self._metered += amount
            self._advance(0)

    def on_record(self, record: Record) -> None:
        with self._lock:
            self._done += 1
            self._some_unknown |= record.cost.total is None
            self._advance(1)
            if record.outcome is Outcome.ERROR or not sys.stderr.isatty():
                label = f" ({record.agent_label})" if record.agent_label else ""
                trial = f"{record.task_id}, {record.agent}{label}, attempt {record.attempt}"
                reason = f": {record.reason}" if record.reason else ""
                self.note(f"[{self._done}/{self._total}, {self._spend()}] {trial}: {record.outcome}{reason}")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _warn_of_crash(self, detail: str) -> None:
        if detail not in self._crashes and len(self._crashes) < MAX_CRASH_WARNINGS:
            self._crashes.add(detail)
            self.note(f"Warning: an agent's command ended with {detail}. What it left is judged all the same.")

    def _advance(self, trials: int) -> None:
        if self._bar is not None:
            self._bar.set_postfix_str(self._spend(), refresh=False)
            self._bar.update(trials)

    def _spend(self) -> str:
        people = f" + ${self._people:,.2f} assumed help" if self._people else ""
        return f"spent {'at least ' * self._some_unknown}${self._metered:,.2f}{people}"
