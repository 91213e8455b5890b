"""Shows a run as it goes: a bar with spend on a terminal, and a plain line for each trial elsewhere."""

import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from tqdm import tqdm

from milepost.records.costs import ASSUMED, dollars
from milepost.records.events import AgentCrashed, CallRefused, Event
from milepost.records.plan import Plan
from milepost.records.rates import Rates
from milepost.records.record import Outcome, Record, outcome_in_words
from milepost.records.text import counted, printable

MAX_WARNINGS = 10
NOT_FOUND = "status 127"  # the shell found no such program


class Progress:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._bar: tqdm[Any] | None = None
        self._done = 0
        self._metered = 0.0
        self._people = 0.0
        self._some_unknown = False
        self._warnings: set[str] = set()

    @property
    def is_attended(self) -> bool:
        return sys.stdin.isatty() and sys.stderr.isatty()

    def note(self, text: str) -> None:
        with suppress(OSError):  # a reader that has gone is no reason to lose a trial
            tqdm.write(printable(text), file=sys.stderr)

    def on_start(self, plan: Plan, rates: Rates, finished: int, earlier: Sequence[Event]) -> None:
        self._rates = rates
        self._total, self._done = len(plan.trials), finished
        for event in earlier:
            self._count(event)
        left = self._total - finished
        self.note(f"Running {counted(left, 'trial')} in the {plan.sandbox} sandbox.")
        layout = "{bar:24} {n_fmt}/{total_fmt} trials, {elapsed}{postfix}"
        self._bar = tqdm(total=self._total, initial=finished, disable=None, leave=False, miniters=0, bar_format=layout)

    def on_event(self, event: Event) -> None:
        with self._lock:
            match event:
                case AgentCrashed():
                    hint = " The sandbox has none of your files." * event.detail.startswith(NOT_FOUND)
                    self._warn(
                        f"an agent's command ended with {event.detail}. What it left is judged all the same.{hint}"
                    )
                case CallRefused():
                    self._warn(f"the gateway refused {event.reason}.")
            self._count(event)
            self._advance(0)

    def on_record(self, record: Record) -> None:
        with self._lock:
            self._done += 1
            self._some_unknown |= record.cost.total is None
            self._advance(1)
            if record.outcome is Outcome.ERROR or record.diverged or not sys.stderr.isatty():
                label = f" ({record.agent_label})" if record.agent_label else ""
                trial = f"{record.task_id}, {record.agent}{label}, attempt {record.attempt}"
                reason = f": {record.reason}" if record.reason else ""
                reason += f". It diverged from its recording: {record.diverged}" if record.diverged else ""
                self.note(f"[{self._done}/{self._total}, {self.spend}] {trial}: {outcome_in_words(record)}{reason}")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _count(self, event: Event) -> None:
        amount = dollars(event, self._rates)
        if amount is None:
            self._some_unknown = True
        elif isinstance(event, ASSUMED):
            self._people += amount
        else:
            self._metered += amount

    def _warn(self, text: str) -> None:
        if text not in self._warnings and len(self._warnings) < MAX_WARNINGS:
            self._warnings.add(text)
            self.note(f"Warning: {text}")

    def _advance(self, trials: int) -> None:
        if self._bar is not None:
            self._bar.set_postfix_str(self.spend, refresh=False)
            self._bar.update(trials)

    @property
    def spend(self) -> str:
        people = f" + ${self._people:,.2f} assumed help" if self._people else ""
        return f"spent {'at least ' * self._some_unknown}${self._metered:,.2f}{people}"
