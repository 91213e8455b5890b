"""A model that works for the harness, not for the agent."""

from typing import Protocol


class Consultant(Protocol):
    @property
    def model(self) -> str: ...

    def consult(self, instructions: str, text: str) -> str:
        """Its reply's text. The call is metered. Raises `HarnessError` or `RunPausedError` where it can't be made."""
