"""A running sandbox: the same few operations on any backend."""

import signal
import time
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from itertools import chain
from typing import Protocol, Self

import msgspec

from milepost.harness.errors import HarnessError
from milepost.harness.sandboxes.attendant import Attendant
from milepost.harness.sandboxes.command import Command as Command
from milepost.harness.sandboxes.line import Line, LineBrokenError, Message, executor_source
from milepost.harness.sandboxes.protocol import (
    Backend,
    Environment,
    ExecutorCrashedError,
    Layer,
    SandboxLostError,
    SandboxWreckedError,
)
from milepost.harness.sandboxes.result import CommandResult
from milepost.records.workspaces import tree as trees
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import Entry, Kind, Tree

RESULT_PATH = "/dev/fd/3"


class RefusedError(HarnessError):
    """The sandbox lives, but its files are in no state for the request: the disk is full, say."""


class Sandbox:
    def __init__(self, backend: Backend, environment: Environment, store: Store, layer: Layer | None = None) -> None:
        self._environment = environment
        self._store = store
        self._start = partial(backend.start, environment, layer)
        self._known: dict[str, Entry] = {}  # files whose content the store has
        self._open()

    def _open(self) -> None:
        self.wreck: SandboxWreckedError | None = None
        self._box = self._start()
        self.workspace = self._box.layout.workspace
        self._home = f"{self._box.layout.temporary[0]}/.home"
        self.scratch = f"{self._box.layout.temporary[0]}/.milepost"
        try:
            self._connect()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def store(self) -> Store:
        """Has the content of every tree that can be laid here."""
        return self._store

    def close(self) -> None:
        self._box.destroy()

    def run(self, command: Command) -> CommandResult:
        """Runs in the workspace. At the time limit, all that the command started is killed."""
        socket = f"{self.scratch}/socket" if command.on_call else ""
        env = dict(command.env)
        env |= {"MILEPOST_SOCKET": socket} if socket else {}
        env |= {"MILEPOST_RESULT": RESULT_PATH} if command.report else {}
        if any("\0" in text for text in (*command.argv, *env.values())):
            return CommandResult(126, "The command could not start: it holds a NUL character.\n", 0, False, 0)
        request: Message = {"op": "run", "argv": list(command.argv), "env": env, "port": bool(command.connect)}
        request |= {"seconds": command.seconds, "report": command.report, "socket": socket}
        started = time.monotonic()
        try:
            with self._line.turn:
                self._line.send([request | {"stdin": b64encode(command.stdin).decode()}])
            reply = _unless_refused(Attendant(self._line, command).wait())
        except LineBrokenError:
            self._recover(during_command=True)
            self._connect()
            return CommandResult(128 + signal.SIGKILL, "", 0, False, time.monotonic() - started)
        return msgspec.convert(reply, CommandResult)

    def lay(self, tree: Tree, root: str | None = None) -> None:
        """Writes `tree` over the workspace, or over another folder."""
        self._lay(tree, root or self.workspace, self._store)
        self._known.update(_files(tree))

    def lay_home(self, tree: Tree, store: Store) -> None:
        self._lay(tree, self._home, store)

    def install(self, name: str, program: bytes) -> None:
        """Puts a program on the PATH."""
        digest, size = self._store.add([program])
        self.lay({name: Entry(Kind.FILE, digest, 0o755, size)}, f"{self.scratch}/bin")

    def clear(self, *, everything: bool) -> None:
        """Kills every process and empties the workspace; with `everything`, the temporary folders too."""
        self._request([{"op": "clear", "everything": everything}])

    @contextmanager
    def held(self) -> Iterator[None]:
        """Stops every process meanwhile. For any thread, at any time.

        A command with no `on_call` is on the agent's clock even during a wait, so the sandbox moves while one runs.
        """
        self._hold(1)
        try:
            yield
        finally:
            self._hold(-1)

    def freeze(self) -> Tree:
        """The workspace as it is now, less litter. For any thread, at any time.

        Between commands, its processes then stand still until the next.
        """
        return self._freeze()

    def freeze_home(self, store: Store, max_bytes: int) -> Tree:
        return self._take_tree({"root": self._home, "known": {}, "max_bytes": max_bytes}, store)

    def _freeze(self, **which: object) -> Tree:
        known = {path: [entry.content, entry.size] for path, entry in self._known.items()}
        tree = self._take_tree(which | {"known": known, "max_bytes": self._environment.frozen_bytes}, self._store)
        self._known = _files(tree)
        return tree

    def _take_tree(self, which: Message, store: Store) -> Tree:
        request = which | {
            "op": "freeze",
            "litter": trees.LITTER.pattern,
            "max_file_bytes": trees.MAX_FILE_BYTES,
            "max_entries": trees.MAX_ENTRIES,
            "max_depth": trees.MAX_DEPTH,
        }
        try:
            with self._line.turn:
                self._line.cut_in(request)
                return dict(sorted(self._take_entry(sent, store) for sent in iter(self._receive, {})))
        except LineBrokenError:
            raise self._lost() from None

    def _lay(self, tree: Tree, root: str, store: Store) -> None:
        self._request(chain([{"op": "lay", "root": root}], self._entries(tree, store), [{"end": True}]))

    def _hold(self, change: int) -> None:
        # A sandbox that has gone does no work, and whoever uses it next will learn why.
        with suppress(LineBrokenError, SandboxLostError), self._line.turn:
            self._line.cut_in({"op": "hold", "change": change})
            self._line.receive()

    def _take_entry(self, sent: Message, store: Store) -> tuple[str, Entry]:
        content, size = sent.get("content", ""), sent.get("size", 0)
        if "chunks" in sent:
            content, size = store.add(b64decode(self._receive()["data"]) for _ in range(sent["chunks"]))
        return sent["path"], Entry(Kind(sent["kind"]), content, sent.get("mode", 0), size)

    def _entries(self, tree: Tree, store: Store) -> Iterator[Message]:
        for path, entry in sorted(tree.items()):
            if entry.kind is not Kind.SKIPPED:
                yield {"path": path, **entry._asdict()}
            if entry.kind is Kind.FILE:
                yield from ({"data": b64encode(chunk).decode()} for chunk in store.chunks(entry.content))

    def _connect(self) -> None:
        layout = self._box.layout
        temporary = layout.temporary[0]
        env = {"HOME": self._home, "TMPDIR": temporary, "LANG": "C.UTF-8", "PYTHONDONTWRITEBYTECODE": "1"}
        greeting = {
            "workspace": layout.workspace,
            "temporary": layout.temporary,
            "programs": ":".join([f"{self.scratch}/bin", *layout.more_programs]),
            "env": ({} if self._environment.container else env) | layout.env,
            "data_limit_kb": str(self._environment.memory_mb * 1024) if layout.cap_each_process else "unlimited",
        }
        self._line = Line(self._box)
        self._request([executor_source(), greeting])

    def _recover(self, *, during_command: bool = False) -> None:
        """Raises the cause of a broken line, unless the backend could start another executor."""
        try:
            if not self.wreck:
                self._box.recover()
        except SandboxWreckedError as error:
            self.wreck = error
        except ExecutorCrashedError as error:
            if not during_command:
                raise
            self.wreck = SandboxWreckedError(f"a command brought the sandbox down: {error}")
        if self.wreck:
            raise self.wreck

    def _request(self, messages: Iterable[Message]) -> None:
        try:
            with self._line.turn:
                self._line.send(messages)
                self._receive()
        except LineBrokenError:
            raise self._lost() from None

    def _lost(self) -> SandboxLostError:
        self._recover()
        return SandboxLostError("the sandbox's executor ended unexpectedly")

    def _receive(self) -> Message:
        return _unless_refused(self._line.receive())


class OpenSandbox(Protocol):
    def __call__(self, *, environment: Environment | None = None) -> AbstractContextManager[Sandbox]:
        """With the task's own environment, unless another is given."""


def _unless_refused(reply: Message) -> Message:
    if "refused" in reply:
        raise RefusedError(reply["refused"])
    return reply


def _files(tree: Tree) -> dict[str, Entry]:
    return {path: entry for path, entry in tree.items() if entry.kind is Kind.FILE}
