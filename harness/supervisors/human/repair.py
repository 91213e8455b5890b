"""A person's own repair: a fresh sandbox that holds the agent's files, and the state of the task's tools."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import ExitStack
from queue import SimpleQueue
from typing import Any, Literal, TypeVar

from milepost.harness import messages
from milepost.harness.agents.manual import wire as manual
from milepost.harness.agents.manual.actions import use_sandbox
from milepost.harness.errors import HarnessError
from milepost.harness.sandboxes.protocol import SandboxLostError
from milepost.harness.sandboxes.result import CommandResult
from milepost.harness.sandboxes.sandbox import Command, Sandbox
from milepost.harness.supervisors.post import Post
from milepost.harness.tasks.task import Milestone
from milepost.records.workspaces.tree import Tree

Result = TypeVar("Result")


class RejectedError(Exception):
    """The repair does not pass the checks."""


class Repair:
    """All its work is done on one thread, since a bubblewrap sandbox dies with the thread that started it."""

    def __init__(self, post: Post, milestone: Milestone, files: Tree) -> None:
        self._post = post
        self._milestone = milestone
        self._files = files
        self._stack = ExitStack()
        self._sandbox: Sandbox | None = None
        self._closed = False
        self._lock = threading.Lock()
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def carry_out(self, request: manual.Request, reply: manual.Reply) -> manual.Reply:
        if isinstance(request, manual.Exec | manual.Get | manual.Put):
            return self._do(lambda: use_sandbox(request, self, reply))
        return reply

    def verified(self) -> Tree:
        return self._do(self._verify)

    def close(self) -> None:
        """Waits for the sandbox to be on the books, unless the run is stopping."""
        with self._lock:
            self._closed = True
            self._jobs.put(None)
        self._thread.join(0.5 if self._post.allowance.run.is_pausing() else None)

    def step(self) -> None:
        """A person's commands are not the agent's steps."""

    def transcribe(self, role: Literal["agent", "tool"], text: str) -> None:
        if role == "agent":
            self._post.journal.transcribe("supervisor", f"In a repair: {text}")

    def act(
        self, action: str | None, command: str, *, stdin: bytes, env: Mapping[str, str], seconds: float
    ) -> CommandResult:
        return self._opened().run(Command(["bash", "-c", command], seconds, stdin, env, stop=lambda: self._closed))

    def _verify(self) -> Tree:
        tree = self._opened().freeze()
        verdict = self._post.judge.judge(self._post.workspace.submission_of(self._milestone, tree, self._opened()))
        if not verdict.passed:
            raise RejectedError(messages.feedback(self._milestone, verdict))
        return tree

    def _opened(self) -> Sandbox:
        if not self._sandbox:
            sandbox = self._stack.enter_context(self._post.open_sandbox())
            sandbox.lay(self._files)
            self._sandbox = sandbox
        return self._sandbox

    def _do(self, job: Callable[[], Result]) -> Result:
        outcome: Future[Result] = Future()
        with self._lock:
            if self._closed:
                raise HarnessError("the item no longer waits")
            self._jobs.put((job, outcome))
        return outcome.result()

    def _work(self) -> None:
        with self._stack:
            for job, outcome in iter(self._jobs.get, None):
                try:
                    outcome.set_result(job())
                except SandboxLostError as error:
                    self._stack.close()
                    self._sandbox = None
                    outcome.set_exception(HarnessError(f"{error}. The repair starts again from the agent's files"))
                except Exception as error:
                    outcome.set_exception(error)
