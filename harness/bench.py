"""The agent's workbench: every act passes through here, to be limited and written down."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from milepost.harness.agents.supervisor_calls import SupervisorCalls
from milepost.harness.errors import AgentStoppedError, BrokenTaskError
from milepost.harness.gateway.port import Port
from milepost.harness.journal import Journal
from milepost.harness.limits.allowance import Allowance
from milepost.harness.policy.grading import Deed
from milepost.harness.policy.oversight import Oversight
from milepost.harness.sandboxes.protocol import SandboxWreckedError
from milepost.harness.sandboxes.result import CommandResult
from milepost.harness.sandboxes.sandbox import Command, RefusedError, Sandbox
from milepost.harness.supervisors.protocol import Supervisor
from milepost.harness.tasks.solutions import apply_solution
from milepost.harness.tasks.task import Milestone, Solution
from milepost.harness.tools.contract import Code, Contract, ToolResult, as_json
from milepost.harness.tools.requests import ToolRequests, install_client
from milepost.harness.tools.switchboard import Caller, Switchboard
from milepost.harness.workspace import Workspace, copy_paths
from milepost.records import events
from milepost.records.events import Intervened, InterventionKind
from milepost.records.policy import Subject
from milepost.records.record import Claim, Stop
from milepost.records.text import printable
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import Kind, Tree, changed_paths

if TYPE_CHECKING:
    from milepost.harness.gateway.server import Handler

NOT_RUN = 126  # as a shell says of a command that it may not execute
UNTIMED = 1e8  # the agent's clock decides, since it stops for waits that the sandbox knows nothing of


@dataclass(frozen=True)
class Kit:
    """What a trial's benches share."""

    workspace: Workspace
    supervisor: Supervisor
    journal: Journal
    allowance: Allowance
    store: Store
    port: Port
    oversight: Oversight
    switchboard: Switchboard
    open_sandbox: Callable[[], AbstractContextManager[Sandbox]]


class Bench:
    """For one round."""

    def __init__(self, kit: Kit, milestone: Milestone, sandbox: Sandbox, name: str | None = None) -> None:
        self._kit = kit
        self._milestone = milestone
        self._sandbox = sandbox
        self._name = name
        self._turn = threading.Lock()  # a sandbox does one thing at a time

    @property
    def seconds_left(self) -> float:
        return self._kit.allowance.seconds_left

    @property
    def tools(self) -> Sequence[Contract]:
        return self._milestone.contracts

    def check(self) -> None:
        self._kit.allowance.check()

    def step(self) -> None:
        self._kit.oversight.before("its next step")
        self._kit.allowance.take_step()
        self._kit.journal.log(events.StepTaken())

    def step_for_round(self) -> None:
        last = next(
            line.event
            for line in reversed(self._kit.journal.events)
            if isinstance(line.event, events.RoundStarted | events.StepTaken)
        )
        if isinstance(last, events.RoundStarted):
            self.step()

    def run(
        self, command: str, *, stdin: bytes = b"", env: Mapping[str, str] | None = None, seconds: float | None = None
    ) -> CommandResult:
        return self.act(command, command, stdin=stdin, env=env, seconds=seconds)

    def act(
        self,
        action: str | None,
        command: str,
        *,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        seconds: float | None = None,
    ) -> CommandResult:
        self.check()
        if action and (objection := self._kit.oversight.objection_to(Deed(Subject.ACTION, action))):
            return CommandResult(NOT_RUN, objection, 0, False, 0)
        limit = UNTIMED if seconds is None else min(seconds, UNTIMED)
        with self._using_sandbox() as sandbox, self._kit.allowance.clock.busy():
            result = sandbox.run(
                Command(["bash", "-c", command], limit, stdin, env or {}, stop=self._kit.allowance.is_over)
            )
        self._kit.journal.log(self._ran(command, stdin, env or {}, seconds, result, launched=False))
        return result

    def launch(
        self, command: str, *, stdin: bytes, env: Mapping[str, str], serve: "Handler | None" = None
    ) -> tuple[CommandResult, Claim | None]:
        self.check()
        call_tool = partial(self._kit.switchboard.call, self._milestone, caller=Caller.PROGRAM)
        calls = SupervisorCalls(self, ToolRequests(self.tools, call_tool))
        with self._using_sandbox() as sandbox, self._kit.port.opened(serve) as (prelude, connect):
            install_client(sandbox)
            argv = ["bash", "-c", prelude + command]
            result = sandbox.run(
                Command(
                    argv, UNTIMED, stdin, env, on_call=calls.answer, connect=connect, stop=self._kit.allowance.is_over
                )
            )
        self._kit.journal.log(self._ran(command, stdin, env, None, result, launched=True))
        self.transcribe("agent", result.output)
        self._kit.port.account_for(result)
        return result, calls.claim

    def call_model(self, model: str, request: Mapping[str, Any], *, role: str | None = None) -> dict[str, Any]:
        return self._kit.port.call(model, request, role)

    def call_tool(self, name: str, arguments: Mapping[str, Any] | str) -> ToolResult:
        written = arguments if isinstance(arguments, str) else as_json(dict(arguments))
        return self._kit.switchboard.call(self._milestone, name, written, Caller.AGENT)

    def apply(self, solution: Solution) -> None:
        self.transcribe("agent", f"Applies {solution.path}.")
        self._kit.journal.log(events.SolutionApplied(path=solution.path))
        self._kit.workspace.restart_milestone(self._milestone)
        results: list[ToolResult] = []

        def call_tool(name: str, written: str) -> ToolResult:
            results.append(self._kit.switchboard.call(self._milestone, name, written, Caller.SOLUTION))
            return results[-1]

        try:
            apply_solution(self._sandbox, solution, self._milestone, call_tool)
        except BrokenTaskError:
            self.check()
            if all(result.error != Code.DENIED for result in results):  # else it was stopped, and is judged as it is
                raise

    @contextmanager
    def fork(self, name: str) -> Iterator["Fork"]:
        self.check()
        with self._using_sandbox() as sandbox:
            start = sandbox.freeze()
            self._kit.journal.log(events.Forked(fork=name, parent=self._name))
        with self._kit.open_sandbox() as copy:
            copy.lay(start)
            yield Fork(self, copy, name, start)

    def ask(self, question: str) -> str:
        self._kit.journal.transcribe("agent", question)
        with self._kit.allowance.awaiting_oversight():
            answer = self._kit.supervisor.answer(question, self._milestone)
        self._kit.journal.transcribe("supervisor", answer.text)
        self._kit.journal.log(
            Intervened(
                kind=InterventionKind.ANSWER,
                avoidable=not answer.needed,
                request=question,
                reply=answer.text,
                by=answer.by,
            )
        )
        return answer.text

    def request_approval(self, action: str) -> tuple[bool, str]:
        approval = self._kit.oversight.risk.hear_request(action)
        return approval.granted, approval.text

    def log(self, event: events.AgentEvent) -> None:
        self._kit.journal.log(event)

    def transcribe(self, role: Literal["system", "agent", "tool"], text: str) -> None:
        self._kit.journal.transcribe(role, text)

    def off_clock(self) -> AbstractContextManager[None]:
        return self._kit.allowance.clock.waiting()

    @contextmanager
    def _using_sandbox(self) -> Iterator[Sandbox]:
        try:
            with self._turn:
                yield self._sandbox
        except (SandboxWreckedError, RefusedError) as error:
            raise wrecked(error) from None

    def _ran(
        self,
        command: str,
        stdin: bytes,
        env: Mapping[str, str],
        seconds: float | None,
        result: CommandResult,
        *,
        launched: bool,
    ) -> events.CommandRan:
        def kept(data: bytes) -> str | None:
            return self._kit.store.add_bytes(data) if data else None

        return events.CommandRan(
            command=command,
            stdin=kept(stdin),
            env=dict(env),
            seconds_allowed=seconds and max(min(seconds, UNTIMED), 0),
            launched=launched,
            fork=self._name,
            status=result.status,
            output=kept(result.output.encode(errors="replace")),
            seconds=result.seconds,
        )


class Fork(Bench):
    def __init__(self, parent: Bench, sandbox: Sandbox, name: str, start: Tree) -> None:
        super().__init__(parent._kit, parent._milestone, sandbox, name)
        self._parent = parent
        self._start = start

    def changes(self) -> list[str]:
        with self._using_sandbox() as sandbox:
            tree = sandbox.freeze()
        return [
            path for path in changed_paths(self._start, tree) if path not in tree or tree[path].kind is not Kind.SKIPPED
        ]

    def merge(self, paths: Sequence[str]) -> None:
        with self._using_sandbox() as sandbox:
            tree = sandbox.freeze()
        with self._parent._using_sandbox() as sandbox:
            copy_paths(tree, paths, sandbox)
            self._kit.journal.log(events.Merged(fork=str(self._name), paths=tuple(map(printable, paths))))


def wrecked(error: Exception) -> AgentStoppedError:
    return AgentStoppedError(Stop.SANDBOX, f"the agent's sandbox no longer works: {error}")
