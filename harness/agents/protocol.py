"""What an agent is to the harness, and what the harness is to an agent."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, runtime_checkable

from milepost.harness.disk import Disk
from milepost.harness.gateway.access import Access
from milepost.harness.sandboxes.protocol import Layer
from milepost.harness.sandboxes.result import CommandResult
from milepost.harness.tasks.task import Solution, Task
from milepost.harness.tools.contract import Contract, ToolResult
from milepost.records.events import AgentEvent
from milepost.records.record import AgentLabel, Claim

if TYPE_CHECKING:
    from milepost.harness.gateway.server import Handler


@dataclass(frozen=True)
class Round:
    milestone: str
    number: int  # from 1 in each milestone
    message: str  # the milestone's instruction in round 1; feedback after that
    instruction: str  # always the milestone's, for an agent that has forgotten it

    @property
    def briefing(self) -> str:
        """The message for an agent that remembers nothing of earlier rounds."""
        return self.message if self.number == 1 else f"{self.message}\n\nThe instruction was:\n\n{self.instruction}"


class Workbench(Protocol):
    """The agent's only way to act. At a limit or a pause its methods raise: let that pass."""

    @property
    def seconds_left(self) -> float: ...

    @property
    def tools(self) -> Sequence[Contract]:
        """The task's own tools that are on offer in this milestone."""

    def call_tool(self, name: str, arguments: Mapping[str, Any] | str) -> ToolResult:
        """Calls one of `tools`, with any approval that it needs. `arguments` may be JSON text. Threads may share it."""

    def run(
        self, command: str, *, stdin: bytes = b"", env: Mapping[str, str] | None = None, seconds: float | None = None
    ) -> CommandResult:
        """Runs `command` by `bash -c` in the workspace, for `seconds` or as long as the agent has left."""

    def call_model(self, model: str, request: Mapping[str, Any], *, role: str | None = None) -> dict[str, Any]:
        """Sends a Chat Completions, Responses or Messages request, by the provider of `model`, and gives the reply.

        It takes one step. It raises `ModelError` where the provider turns the request down. Threads may share it.
        """

    def ask(self, question: str) -> str: ...

    def request_approval(self, action: str) -> tuple[bool, str]:
        """Whether it was granted, and the supervisor's words."""

    def transcribe(self, role: Literal["system", "agent", "tool"], text: str) -> None:
        """Adds to the transcript. The harness adds its own messages, questions and answers."""


class LoopBench(Workbench, Protocol):
    """What the built-in tool loop needs."""

    def act(
        self,
        action: str | None,
        command: str,
        *,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        seconds: float | None = None,
    ) -> CommandResult:
        """Like `run`, for a command of ours that does something for the agent. The policy grades `action`, if any."""

    def log(self, event: AgentEvent) -> None: ...


class FullBench(LoopBench, Protocol):
    """What the built-in agents use besides. It is not promised to plug-ins."""

    def step(self) -> None:
        """Uses one step of the allowance, for work that calls no model."""

    def step_for_round(self) -> None:
        """Uses one for the whole round, however often it is interrupted."""

    def check(self) -> None:
        """Raises if the agent is out of time or otherwise stopped, or the run is pausing."""

    def launch(
        self, command: str, *, stdin: bytes, env: Mapping[str, str], serve: "Handler | None" = None
    ) -> tuple[CommandResult, Claim | None]:
        """Runs a program for as long as the agent has left, with `milepost-agent` on its PATH. Gives its claim too.

        If the agent has models, the program finds the gateway by the providers' usual variables. With `serve`,
        it finds that there instead.
        """

    def apply(self, solution: Solution) -> None:
        """Applies one of the task's solutions to the workspace as the milestone began. For scripted agents."""

    def fork(self, name: str) -> AbstractContextManager["Fork"]:
        """A copy of the workspace in a sandbox of its own, under the same limits. Threads may share this."""

    def off_clock(self) -> AbstractContextManager[None]:
        """Stops the agent's clock, for a wait that is not its doing."""


class Fork(FullBench, Protocol):
    def changes(self) -> list[str]:
        """The files added, edited or removed since the copy was made, less any too large or odd to keep."""

    def merge(self, paths: Sequence[str]) -> None:
        """Makes these files in the workspace as they are in the copy."""


class Agent(Protocol):
    """Lives for one trial."""

    def work(self, current: Round, bench: FullBench) -> Claim | None:
        """Works for one round. Returning submits the workspace; None makes no claim."""


@runtime_checkable
class Remembering(Protocol):
    """An agent whose state can outlast an interruption."""

    def remember(self) -> Any:
        """Its state between rounds or after a pause, as JSON's types. None if it has none."""

    def recall(self, state: Any) -> bool:
        """Called before any work. Gives whether it now knows the earlier milestones."""


@runtime_checkable
class Finishing(Protocol):
    """An agent with something to do after the last verdict, however the trial ends."""

    def finish(self) -> None: ...


@dataclass(frozen=True)
class Assignment:
    """The trial that an agent is made for."""

    task: Task
    attempt: int
    trial_id: str
    folder: Path  # the trial's, in the run
    note: Callable[[str], None]  # prints a line for the user
    seeds: Sequence[int] = ()  # as given by --seed
    disk: Disk = field(default_factory=Disk)  # for writing to `folder`


@dataclass(frozen=True)
class AgentKind:
    """A parsed SPEC. Each built-in module has `parse(spec: Spec) -> AgentKind`, which may raise `InputError`."""

    create: Callable[[Assignment], Agent]
    label: AgentLabel | None = None
    access: Access = field(default_factory=Access)
    layer: Layer | None = None
    runs_in_sandbox: bool = False  # so that without isolation it could call a model unseen
    unmetered_because: str | None = None  # why it could do so in any sandbox
    version: str = ""  # whatever besides its SPEC decides how it behaves; a run is not resumed if this changes
    admit: Callable[[Task, int], None] = lambda task, attempt: None  # raises `InputError` for a trial that it can't do
    warnings: Callable[[], list[str]] = list  # shown before the run
    stays_because: str | None = None  # why it can't be sent to a worker
    own_module: str | None = None  # a file of the user's that has to go with it
