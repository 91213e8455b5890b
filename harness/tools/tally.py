"""Counts each tool's calls from a trial's events, for faults and rate limits. No clock comes into it."""

from collections import Counter

from milepost.harness.tools.contract import Code, Contract
from milepost.records import events as e

_TRIAL = "trial"


class Tally:
    """An interruption takes the counts back to the last checkpoint, as it does the tools' state."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()  # by span and tool
        self._saved = self._counts.copy()
        self._round = 0

    def next_number(self, contract: Contract) -> int:
        return self._counts[_TRIAL, contract.name] + 1

    def is_spent(self, contract: Contract) -> bool:
        limit = contract.rate_limit
        return limit is not None and self._counts[limit.per, contract.name] >= limit.calls

    def follow(self, event: e.Event) -> None:
        match event:
            case e.TaskToolCalled(injected=True):  # a fault must leave room to try again
                self._counts[_TRIAL, event.tool] += 1
            case e.TaskToolCalled(ran=True) if event.error != Code.INTERRUPTED:
                self._counts.update((span, event.tool) for span in (_TRIAL, "milestone", "round"))
            case e.RoundStarted() if event.round != self._round:
                self._round = event.round
                self._forget("round")
            case e.MilestoneStarted() | e.RolledBack():
                self._forget("round", "milestone")
            case e.Checkpointed():
                self._saved = self._counts.copy()
            case e.TrialResumed():
                self._counts = self._saved.copy()

    def _forget(self, *spans: str) -> None:
        for counts in (self._counts, self._saved):
            for key in [key for key in counts if key[0] in spans]:
                del counts[key]
