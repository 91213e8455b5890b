"""The ways in which a trial is cut short. Which one it is decides whether it counts against the agent."""

from typing import TYPE_CHECKING

from milepost.records.record import Claim, Stop

if TYPE_CHECKING:
    from milepost.harness.supervisors.protocol import Decision


class HarnessError(Exception):
    """Our side broke: the engine, an image, the provider or a check. The trial is missing data."""

    may_pass = False  # so that the trial is worth another try


class PassingError(HarnessError):
    """The machinery failed in a way that it may not again."""

    may_pass = True


class BrokenTaskError(HarnessError):
    """The fault is in the task: one of its checks or solutions."""


class ProviderError(HarnessError):
    """The model could not be reached."""


class RunPausedError(Exception):
    """The whole run stops, through no fault of the agent's. The trial has no outcome until it is resumed."""


class WritingStoppedError(RunPausedError):
    """Nothing more can be written down, not even the pause."""


class SteppedInError(Exception):
    """A supervisor or the policy cuts the agent's work short, and it is not submitted. The trial loop carries on."""

    def __init__(self, decision: "Decision") -> None:
        super().__init__("the supervisor stepped in")
        self.decision = decision


class StopRequested(KeyboardInterrupt):
    """An interrupt that has nobody behind it to send a second."""


class ModelError(Exception):
    """The provider turned a request down, and would do so again."""

    def __init__(self, status: int, body: str, detail: str) -> None:
        super().__init__(detail)
        self.status = status
        self.body = body


class AgentStoppedError(Exception):
    """The agent can do no more work. What it left is judged once."""

    def __init__(self, stop: Stop, detail: str, claim: Claim | None = None) -> None:
        super().__init__(detail)
        self.stop = stop
        self.claim = claim
