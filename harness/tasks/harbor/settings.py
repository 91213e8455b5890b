"""Harbor's `task.toml`, as of its schema 1.4. A key that is not here is refused, since it may bear on a verdict."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from milepost.records.errors import InputError
from milepost.records.settings_files import read_toml

Seconds = Annotated[float, Meta(gt=0, le=31_536_000)]
Estimate = Annotated[float, Meta(gt=0, le=1e9)]
Pause = Annotated[float, Meta(ge=0, le=86_400)]
Size = Annotated[str, Meta(pattern=r"^\s*\d{1,9}(\.\d+)?\s*[GMKgmk]\s*$")]
NetworkMode = Literal["public", "no-network", "allowlist"]


class Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Phase(Table, frozen=True, kw_only=True):
    network_mode: NetworkMode | None = None
    allowed_hosts: list[str] | None = None


class Healthcheck(Table, frozen=True, kw_only=True):
    command: str
    interval_sec: Pause = 5
    timeout_sec: Seconds = 30
    start_period_sec: Pause = 0
    start_interval_sec: Pause = 5
    retries: int = 3


class Place(Phase, frozen=True, kw_only=True):
    """An `[environment]` table."""

    docker_image: str | None = None
    build_timeout_sec: float | None = None
    os: str = "linux"
    cpus: Annotated[float, Meta(gt=0, le=4096)] | None = None
    memory_mb: Annotated[int, Meta(gt=0, le=16_777_216)] | None = None
    memory: Size | None = None
    storage_mb: int | None = None
    storage: str | None = None
    gpus: int | None = None
    gpu_types: list[str] | None = None
    tpu: Any = None
    workdir: str | None = None
    env: dict[str, str] = {}
    skills_dir: str | None = None
    mcp_servers: list[Any] = []
    healthcheck: Healthcheck | None = None
    allow_internet: bool | None = None

    @property
    def network(self) -> NetworkMode:
        return self.network_mode or ("no-network" if self.allow_internet is False else "public")

    @property
    def megabytes(self) -> int | None:
        if self.memory_mb or not self.memory:
            return self.memory_mb
        size = self.memory.strip().upper()
        return int(float(size[:-1]) * {"G": 1024, "M": 1, "K": 1 / 1024}[size[-1]])


class Agent(Phase, frozen=True, kw_only=True):
    timeout_sec: Seconds | None = None
    user: str | int | None = None


class Collect(Table, frozen=True, kw_only=True):
    command: str
    service: str = "main"
    timeout_sec: Seconds = 60
    user: str | int | None = None


class Verifier(Phase, frozen=True, kw_only=True):
    timeout_sec: Seconds = 600
    env: dict[str, str] = {}
    user: str | int | None = None
    environment_mode: Literal["shared", "separate"] | None = None
    environment: Place | None = None
    collect: list[Collect] = []

    @property
    def mode(self) -> str | None:
        return self.environment_mode or ("separate" if self.environment else None)


class Artifact(Table, frozen=True, kw_only=True):
    source: str
    destination: str | None = None
    exclude: list[str] = []
    service: str | None = None


class Step(Table, frozen=True, kw_only=True):
    name: Annotated[str, Meta(pattern=r"^[^/\\\x00]*[^/\\\x00. ]$")]
    agent: Agent = msgspec.field(default_factory=Agent)
    verifier: Verifier = msgspec.field(default_factory=Verifier)
    min_reward: float | dict[str, float] | None = None
    healthcheck: Healthcheck | None = None
    artifacts: list[str | Artifact] = []


class Package(Struct, frozen=True):
    name: Annotated[str, Meta(min_length=1, max_length=200)]


class Solution(Table, frozen=True, kw_only=True):
    env: dict[str, str] = {}


class Settings(Table, frozen=True, kw_only=True):
    schema_version: str | None = None
    version: str | None = None
    source: str | None = None
    task: Package | None = None
    metadata: dict[str, Any] = {}
    agent: Agent = msgspec.field(default_factory=Agent)
    verifier: Verifier = msgspec.field(default_factory=Verifier)
    environment: Place = msgspec.field(default_factory=Place)
    solution: Solution = msgspec.field(default_factory=Solution)
    artifacts: list[str | Artifact] = []
    multi_step_reward_strategy: Literal["mean", "final"] | None = None
    steps: Annotated[list[Step], Meta(max_length=1000)] = []

    @property
    def expert_minutes(self) -> float | None:
        """Harbor's template has a zero for "not known"."""
        for key, minutes in (("expert_time_estimate_min", 1), ("expert_time_estimate_hours", 60)):
            with suppress(msgspec.ValidationError):  # the table is free in form
                return minutes * float(msgspec.convert(self.metadata.get(key), Estimate, strict=False))
        return None


def read(path: Path) -> tuple[Settings, dict[str, Any]]:
    """With what was written."""
    written = read_toml(path)
    try:
        return msgspec.convert(written, Settings, strict=False), written
    except msgspec.ValidationError as error:
        problem = str(error).replace("Object contains unknown field", "Milepost does not support the key")
        raise InputError(f"{path}: read as a Harbor task: {problem}. Correct it, or leave the task out.") from None
