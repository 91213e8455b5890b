"""The agent's workbench: every act passes through here, and so do its limits."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Literal

from milepost.harness.agents.protocol import Agent, Round
from milepost.harness.clock import Clock
from milepost.harness.errors import AgentStoppedError
from milepost.harness.journal import Journal
from milepost.harness.sandboxes.protocol import SandboxWreckedError
from milepost.harness.sandboxes.result import CommandResult
from milepost.harness.sandboxes.sandbox import Command, RefusedError
from milepost.harness.supervisors.protocol import Supervisor
from milepost.harness.tasks.solutions import apply_solution
from milepost.harness.tasks.spec import Limits
from milepost.harness.tasks.task import Milestone, Solution
from milepost.harness.workspace import Workspace
from milepost.records import events
from milepost.records.events import Intervened, InterventionKind
from milepost.records.record import Stop

AGENT_PROGRAM = Path(__file__).parent / "agents" / "milepost_agent.py"


class Bench:
    def __init__(self, workspace: Workspace, supervisor: Supervisor, journal: Journal, limits: Limits) -> None:
        self._workspace = workspace
        self._supervisor = supervisor
        self._journal = journal
        self._limits = limits
        self._clock = Clock()
        self._steps = 0
        self._stopped: AgentStoppedError | None = None

    def play_round(self, agent: Agent, milestone: Milestone, current: Round) -> None:
        self._milestone = milestone
        self._journal.log(events.RoundStarted(round=current.number))
        self._journal.transcribe("supervisor", current.message)
        before = self._clock.seconds
        claim = None
        try:
            with self._clock.set(running=True):
                claim = agent.work(current, self)
            self._require_time()
        except AgentStoppedError as stopped:
            self._stop(stopped)
        finally:
            self._journal.log(events.AgentWorked(seconds=self._clock.seconds - before))
        self._journal.log(events.Submitted(claim=claim))

    def why_agent_cannot_go_on(self) -> str | None:
        if not self._stopped:
            try:
                self._require_step()
            except AgentStoppedError as stopped:
                self._stop(stopped)
        return str(self._stopped) if self._stopped else None

    # The rest is the `Workbench` that the agent sees.

    @property
    def seconds_left(self) -> float:
        return max(0, self._limits.seconds - self._clock.seconds)

    def step(self) -> None:
        self._require_step()
        self._steps += 1
        self._journal.log(events.StepTaken())

    def run(
        self,
        command: str,
        *,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        seconds: float | None = None,
        on_call: Callable[[str], str] | None = None,
    ) -> CommandResult:
        self._require_time()
        sandbox = self._workspace.sandbox
        try:
            if on_call:
                with suppress(RefusedError):  # an agent that has filled its disk can't ask, but may still work
                    sandbox.install("milepost-agent", AGENT_PROGRAM.read_bytes())
            allowed = self.seconds_left if seconds is None else min(seconds, self.seconds_left)
            return sandbox.run(Command(["bash", "-c", command], allowed, stdin, env or {}, on_call=on_call))
        except (SandboxWreckedError, RefusedError) as error:
            raise _wrecked(error) from None

    def apply(self, solution: Solution) -> None:
        self._journal.transcribe("agent", f"Applies {solution.path}.")
        self._workspace.restart_milestone()
        apply_solution(self._workspace.sandbox, solution, self._milestone.id)

    def ask(self, question: str) -> str:
        with self.off_clock():
            answer = self._supervisor.answer(question, self._milestone)
        self._converse(InterventionKind.ANSWER, question, answer.text, avoidable=not answer.needed)
        return answer.text

    def request_approval(self, action: str) -> tuple[bool, str]:
        with self.off_clock():
            approval = self._supervisor.approve(action, self._milestone)
        self._converse(InterventionKind.APPROVAL, action, approval.text, avoidable=not approval.granted)
        return approval.granted, approval.text

    def log(self, event: events.AgentEvent) -> None:
        self._journal.log(event)

    def transcribe(self, role: Literal["system", "agent", "tool"], text: str) -> None:
        self._journal.transcribe(role, text)

    def off_clock(self) -> AbstractContextManager[None]:
        return self._clock.set(running=False)

    def give_back(self, seconds: float) -> None:
        self._clock.put_back(seconds)

    def _converse(self, kind: InterventionKind, request: str, reply: str, *, avoidable: bool) -> None:
        self._journal.transcribe("agent", request)
        self._journal.transcribe("supervisor", reply)
        self._journal.log(Intervened(kind=kind, avoidable=avoidable, request=request, reply=reply))

    def _require_step(self) -> None:
        self._require_time()
        if wreck := self._workspace.sandbox.wreck:
            raise _wrecked(wreck)
        if self._steps >= self._limits.steps:
            raise AgentStoppedError(Stop.STEPS, f"the agent reached its limit of {self._limits.steps} steps")

    def _require_time(self) -> None:
        if not self.seconds_left:
            raise AgentStoppedError(Stop.SECONDS, f"the agent reached its limit of {self._limits.seconds:g} seconds")

    def _stop(self, stopped: AgentStoppedError) -> None:
        self._stopped = stopped
        self._journal.log(events.AgentStopped(stop=stopped.stop, detail=str(stopped)))


def _wrecked(cause: Exception) -> AgentStoppedError:
    return AgentStoppedError(Stop.SANDBOX, f"the agent's sandbox no longer works: {cause}")
