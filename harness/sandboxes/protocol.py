"""What a kind of sandbox has to provide: a place to run the executor, and a line to it."""

import signal
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from msgspec import Struct

from milepost.harness.errors import PassingError

RUNTIME = "/.milepost"  # where an image that is not ours gets a Python for the executor
RUNTIME_PYTHON = f"{RUNTIME}/path/python3"
SETUP_SCRIPT = "setup.sh"
ENGINE_RESTARTED = 255  # the status that Docker gives the containers that it finds dead as it starts


class Recipe(Struct, frozen=True, kw_only=True):
    """A task's own folder for making its image."""

    folder: str
    digest: str
    has_dockerfile: bool
    has_script: bool = False


class Probe(Struct, frozen=True, kw_only=True):
    """A command that is tried until it says that a container is ready."""

    argv: tuple[str, ...]
    seconds: float
    interval: float
    tries: int
    grace_seconds: float  # in which failures don't count
    grace_interval: float


class Container(Struct, frozen=True, kw_only=True):
    """Makes a whole container the workspace: writable, with its image's users and entry point."""

    workdir: str | None = None
    user: str | None = None
    env: tuple[tuple[str, str], ...] = ()
    network: str | None = None
    probe: Probe | None = None


class Environment(Struct, frozen=True, kw_only=True):
    """A task's `[environment]` table, and what its loader adds."""

    image: str | None = None
    packages: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()
    cpus: float = 2
    memory_mb: int = 4096
    disk_mb: int | None = None
    processes: int = 1024
    recipe: Recipe | None = None
    container: Container | None = None

    @property
    def may_lack_python(self) -> bool:
        return bool(self.container or (self.recipe and self.recipe.has_dockerfile))

    @property
    def frozen_bytes(self) -> int:
        """The most that a frozen workspace may hold: a check needs room beside the copy."""
        return self.disk_bytes // 2

    @property
    def disk_bytes(self) -> int:
        return (self.disk_mb or self.memory_mb // 4) * 1024**2


class Layer(Struct, frozen=True, kw_only=True):
    """An agent's program, installed over a task's image. The checks' sandboxes go without it."""

    name: str
    script: str


class SandboxLostError(PassingError):
    """The line to the executor broke."""


class EngineLostError(SandboxLostError):
    """The engine does not answer, which nothing in a sandbox can bring about."""


class ExecutorCrashedError(SandboxLostError):
    """The executor ended by itself, and was not killed from outside."""

    may_pass = False


class SandboxWreckedError(SandboxLostError):
    """It broke because of what ran inside."""

    may_pass = False


def loss(status: int, last_words: str) -> SandboxLostError:
    """Why the line broke, going by the exit status of the container or sandbox."""
    from_outside = status <= 0 or status in (128 + signal.SIGKILL, 128 + signal.SIGTERM, ENGINE_RESTARTED)
    message = f"the container stopped with status {status}. {last_words.strip()[-500:]}".strip()
    return (SandboxLostError if from_outside else ExecutorCrashedError)(message)


class UnavailableError(Exception):
    """This kind of sandbox can't be used here. The message says why, and how to get it."""


@dataclass(frozen=True)
class Layout:
    """Paths and settings as the executor sees them."""

    workspace: str = "/workspace"
    temporary: tuple[str, ...] = ("/tmp", "/dev/shm")  # the first holds the home and scratch folders
    env: dict[str, str] = field(default_factory=dict)
    cap_each_process: bool = True  # for a sandbox that can't cap the memory of all together
    more_programs: tuple[str, ...] = ()  # folders for the end of PATH


class Box(Protocol):
    """One running executor."""

    layout: Layout

    def fileno(self) -> int: ...

    def send(self, data: bytes, seconds: float) -> int:
        """Sends some of `data`, and says how much."""

    def receive(self, seconds: float) -> bytes:
        """Some of the executor's output; nothing at its end. Both methods raise OSError on a broken line."""

    def recover(self) -> None:
        """Starts a new executor on the same files, or raises `SandboxLostError` with the cause."""

    def destroy(self) -> None: ...


@dataclass(frozen=True)
class ImageSettings:
    user: str
    home: str  # if it sets one
    entry_point: tuple[str, ...]
    probe: Probe | None


class WholeBox(Box, Protocol):
    """What a backend starts for an environment that has a `container`."""

    image: ImageSettings

    def changes(self) -> dict[str, bool]:
        """Each path that differs from the image, without its leading slash, and whether it is there now."""


class Backend(Protocol):
    """A kind of sandbox. Making one raises `UnavailableError` where it can't work. Threads may share one."""

    name: str
    isolated: bool

    def describe(self) -> str: ...

    def lacks(self, environment: Environment, layer: Layer | None = None) -> str | None:
        """Why a task with this environment can't run here, if that is known beforehand."""

    def prepare(self, environment: Environment, note: Callable[[str], None], layer: Layer | None = None) -> None:
        """Does any slow work that `start` would otherwise do in a trial's time."""

    def start(self, environment: Environment, layer: Layer | None = None) -> Box: ...

    def close(self) -> None: ...
