"""What an agent is to the harness, and what the harness is to an agent."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal, Protocol

from milepost.harness.sandboxes.result import CommandResult
from milepost.harness.tasks.task import Solution, Task
from milepost.records.events import AgentEvent
from milepost.records.rates import Rates
from milepost.records.record import AgentLabel, Claim


@dataclass(frozen=True)
class Round:
    milestone: str
    number: int  # from 1 in each milestone
    message: str  # the milestone's instruction in round 1; feedback after that
    instruction: str  # always the milestone's, for an agent that has forgotten it


class Workbench(Protocol):
    """The agent's only way to act. `step` and `run` raise `AgentStoppedError` at a limit: let it pass."""

    @property
    def seconds_left(self) -> float: ...

    def step(self) -> None:
        """Uses one step of the allowance. Call it before each model call."""

    def run(
        self,
        command: str,
        *,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        seconds: float | None = None,
        on_call: Callable[[str], str] | None = None,
    ) -> CommandResult:
        """Runs `command` by `bash -c` in the workspace, for `seconds` or as long as the agent has left.

        With `on_call`, the command finds `milepost-agent` on its PATH, and each use of it is answered by that.
        """

    def apply(self, solution: Solution) -> None:
        """Applies one of the task's solutions to the workspace as the milestone began. For scripted agents."""

    def ask(self, question: str) -> str: ...

    def request_approval(self, action: str) -> tuple[bool, str]:
        """Whether it was granted, and the supervisor's words."""

    def log(self, event: AgentEvent) -> None: ...

    def transcribe(self, role: Literal["system", "agent", "tool"], text: str) -> None:
        """Adds to the transcript. The harness adds its own messages, questions and answers."""

    def off_clock(self) -> AbstractContextManager[None]:
        """Stops the agent's clock, for a wait that is not its doing."""

    def give_back(self, seconds: float) -> None:
        """Takes time off the agent's clock that turned out not to be its doing."""


class Agent(Protocol):
    """Lives for one trial."""

    def work(self, current: Round, bench: Workbench) -> Claim | None:
        """Works for one round. Returning submits the workspace; None makes no claim."""


@dataclass(frozen=True)
class Assignment:
    """The trial that an agent is made for."""

    task: Task
    attempt: int
    rates: Rates
    seeds: Sequence[int] = ()  # as given by --seed


@dataclass(frozen=True)
class AgentKind:
    """A parsed SPEC. Each built-in module has `parse(argument: str) -> AgentKind`, which may raise `InputError`."""

    create: Callable[[Assignment], Agent]
    label: AgentLabel | None = None
    metered: bool = True  # False if it could call a model without the harness knowing, given a network
    warnings: Callable[[Rates], list[str]] = lambda rates: []  # shown before the run
