"""A milestone that is played in a whole container, as a step of a Harbor task is."""

from collections.abc import Mapping
from dataclasses import dataclass

from milepost.harness.errors import BrokenTaskError
from milepost.harness.sandboxes.protocol import Environment, Probe
from milepost.harness.sandboxes.sandbox import Command, Sandbox
from milepost.harness.sandboxes.whole import WholeSandbox
from milepost.records.workspaces.tree import Tree

TEST_SCRIPT = "test.sh"
SCRIPT_SECONDS = 3600


@dataclass(frozen=True)
class Artifact:
    path: str  # from the container's root
    exclude: tuple[str, ...] = ()


@dataclass(frozen=True)
class Hook:
    """Runs in the agent's container before its artifacts are taken."""

    command: str
    seconds: float
    user: str | None


@dataclass(frozen=True)
class Verifier:
    user: str | None
    env: Mapping[str, str]
    environment: Environment | None  # of its own container, if it does not share the agent's
    artifacts: tuple[Artifact, ...]
    hooks: tuple[Hook, ...]


@dataclass(frozen=True)
class Step:
    files: Tree  # for the working folder
    sets_up: bool  # by the setup.sh among them
    probe: Probe | None
    solution_env: Mapping[str, str]
    verifier: Verifier

    def open(self, sandbox: Sandbox) -> None:
        assert isinstance(sandbox, WholeSandbox)
        sandbox.lay(self.files, sandbox.workspace)
        if self.sets_up:
            result = sandbox.run(Command(["bash", f"{sandbox.workspace.rstrip('/')}/setup.sh"], SCRIPT_SECONDS))
            if result.status:
                raise BrokenTaskError(f"the step's setup.sh ended with status {result.status}: {result.output[-300:]}")
        if self.probe:
            sandbox.await_health(self.probe)

    def solve(self, sandbox: Sandbox, files: Tree) -> None:
        """As in Harbor, only the verifier says whether that worked."""
        assert isinstance(sandbox, WholeSandbox)
        if files:
            sandbox.lay(files, "/solution")
            env = {"DEBIAN_FRONTEND": "noninteractive", **self.solution_env}
            sandbox.run(Command(["bash", "-c", "/solution/solve.sh"], SCRIPT_SECONDS, env=env))
            sandbox.as_root("rm -rf /solution")
