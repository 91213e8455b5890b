"""The ways in which a trial is cut short. Which one it is decides whether it counts against the agent."""

from milepost.records.record import Stop


class HarnessError(Exception):
    """Our side broke: the engine, an image, the provider or a check. The trial is missing data."""


class BrokenTaskError(HarnessError):
    """The fault is in the task: one of its checks or solutions."""


class AgentStoppedError(Exception):
    """The agent can do no more work. What it left is judged once."""

    def __init__(self, stop: Stop, detail: str) -> None:
        super().__init__(detail)
        self.stop = stop
