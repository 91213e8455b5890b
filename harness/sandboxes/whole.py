"""A sandbox whose workspace is a whole container, as its image left it.

Its frozen tree holds what differs from the image, by paths from `/`. Processes are not part of that.
"""

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from milepost.harness.errors import BrokenTaskError, HarnessError
from milepost.harness.sandboxes.line import INSIDE, LineBrokenError
from milepost.harness.sandboxes.protocol import RUNTIME, RUNTIME_PYTHON, Container, Probe, WholeBox
from milepost.harness.sandboxes.result import CommandResult
from milepost.harness.sandboxes.sandbox import Command, Sandbox
from milepost.records.workspaces.tree import MAX_ENTRIES, Entry, Kind, Tree, without

ROOT = "0"
PLUMBING_SECONDS = 120
LEDGER = ".milepost-container"  # in a frozen tree: owners, and what was removed from the image
NOT_SAVED = (f"{RUNTIME}/".lstrip("/"), "logs/verifier/")
BECOME = (INSIDE / "become.py").read_text()
# An entry point sets things up and then runs its arguments. What it starts meanwhile gets some seconds more, since
# tasks that were written for a slower harness count on them.
START_ENTRY_POINT = f"""
"$@" sh -c ': >{RUNTIME}/tmp/ready; exec sleep infinity' </dev/null >{RUNTIME}/tmp/log 2>&1 &
for _ in $(seq 100); do
  [ -e {RUNTIME}/tmp/ready ] && break
  kill -0 $! 2>/dev/null || {{ cat {RUNTIME}/tmp/log; exit 1; }}
  sleep 0.1
done
sleep 3
"""


class WholeSandbox(Sandbox):
    def run(self, command: Command) -> CommandResult:
        return self.run_as(self._container.user, command)

    def run_as(self, user: str | None, command: Command) -> CommandResult:
        """With no user, the image's own."""
        image = self._whole.image
        if (user := user or image.user or ROOT) not in (ROOT, "root"):
            home = dict(self._container.env).get("HOME", image.home)
            command = replace(command, argv=[RUNTIME_PYTHON, "-IS", "-c", BECOME, user, home, *command.argv])
        return super().run(command)

    def as_root(self, script: str, *arguments: str) -> CommandResult:
        return self.run_as(ROOT, Command(["sh", "-c", script, "sh", *arguments], PLUMBING_SECONDS))

    def await_health(self, probe: Probe) -> None:
        grace_ends, failures = time.monotonic() + probe.grace_seconds, 0
        while True:
            early = time.monotonic() < grace_ends
            if not (result := self.run(Command(probe.argv, probe.seconds))).status:
                return
            if (failures := failures + (not early)) >= probe.tries:
                raise BrokenTaskError(f"the health check `{probe.argv[-1][:200]}` failed: {result.output[-300:]}")
            time.sleep(probe.grace_interval if early else probe.interval)

    def lay(self, tree: Tree, root: str | None = None) -> None:
        if root:
            super().lay(tree, f"{root}/.")  # through a link, and not over it
            return
        ledger = json.loads(self._store.read(tree[LEDGER].content)) if LEDGER in tree else {}
        if ledger.get("partial"):
            raise HarnessError("the container's changes were too large to save, so it can't be put back as it was")
        if removed := ledger.get("removed"):
            names = b"".join(f"/{path}\0".encode() for path in removed)
            self.run_as(ROOT, Command(["xargs", "-0", "rm", "-rf", "--"], PLUMBING_SECONDS, names))
        super().lay(without(tree, [LEDGER]), "/")
        self._request([{"op": "give_back", "owners": ledger.get("owners", {})}])

    def install(self, name: str, program: bytes) -> None:
        super().install(name, f"#!{RUNTIME_PYTHON} -IS\n".encode() + program.partition(b"\n")[2])

    def clear(self, *, everything: bool) -> None:
        self.close()
        self._open()

    def freeze(self) -> Tree:
        with self.held():
            changes = {
                path: kept for path, kept in self._whole.changes().items() if not f"{path}/".startswith(NOT_SAVED)
            }
            present = sorted(path for path, kept in changes.items() if kept)
            tree = self._freeze(paths=present[:MAX_ENTRIES], deep=False)
            ledger = {
                "removed": sorted(changes.keys() - set(present)),
                "owners": self._owners(list(tree)),
                "partial": len(present) > MAX_ENTRIES or any(it.kind is Kind.SKIPPED for it in tree.values()),
            }
        digest, size = self._store.add([json.dumps(ledger, indent=0).encode()])
        return {**tree, LEDGER: Entry(Kind.FILE, digest, 0o644, size)}

    def take(self, paths: Sequence[str]) -> Tree:
        """These files and folders, changed or not. Both they and the tree's paths start from `/`."""
        return self._freeze(paths=list(paths), deep=True)

    @property
    def _container(self) -> Container:
        return cast(Container, self._environment.container)

    @property
    def _whole(self) -> WholeBox:
        return cast(WholeBox, self._box)

    def _connect(self) -> None:
        super()._connect()
        image = self._whole.image
        self.as_root("mkdir -p /logs && cd /logs && mkdir -p agent artifacts verifier && chmod 777 . ./*")
        if image.entry_point:
            argv = ["sh", "-c", START_ENTRY_POINT, "sh", *image.entry_point]
            if (result := self.run_as(None, Command(argv, PLUMBING_SECONDS))).status:
                raise BrokenTaskError(f"the image's entry point ended early: {result.output[-300:]}")
        if (result := self.run(Command(["bash", "-c", ":"], PLUMBING_SECONDS))).status:
            raise BrokenTaskError(f"bash can't be run in the task's image: {result.output[-300:]}")
        for probe in filter(None, (image.probe, self._container.probe)):
            self.await_health(probe)

    def _owners(self, paths: list[str]) -> dict[str, list[int]]:
        try:
            with self._line.turn:
                self._line.cut_in({"op": "describe", "paths": paths})
                return {sent["path"]: sent["owner"] for sent in iter(self._receive, {})}
        except LineBrokenError:
            raise self._lost() from None
