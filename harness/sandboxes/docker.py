"""Containers on Docker or Podman, each attached once. Nothing of the host is mounted, so the engine may be remote."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from docker.types import LogConfig

from milepost.harness.sandboxes.docker_box import DockerBox, WholeDockerBox, settings_in
from milepost.harness.sandboxes.engine import ENGINE_ERRORS, LABEL, connect, failure
from milepost.harness.sandboxes.images import Images
from milepost.harness.sandboxes.line import executor_argv
from milepost.harness.sandboxes.protocol import (
    RUNTIME,
    RUNTIME_PYTHON,
    Container,
    Environment,
    Layer,
    Layout,
)

# An engine that dies as it starts a container can forget it, and leave its line open for ever.
GREETING_SECONDS = 60
_CAPS = {"MemoryLimit": "memory", "CpuCfsQuota": "processors", "PidsLimit": "processes"}


def uncapped(info: Mapping[str, Any], engine: str) -> list[str]:
    """What Docker has no cgroup controller for. Podman only imitates these fields, so it is not judged by them."""
    return [] if "Podman" in engine else [what for key, what in _CAPS.items() if info.get(key) is False]


class DockerBackend:
    name = "docker"
    isolated = True

    def __init__(self, owner: str = "") -> None:
        """`owner` labels the containers, so that those left behind can be found."""
        self._client = connect()
        self._images = Images(self._client)
        self._owner = owner
        self._removals = ThreadPoolExecutor(32)
        info, version = self._client.info(), self._client.version()
        self._cpus: int = info["NCPU"]
        self._engine = f"{version.get('Components', [{}])[0].get('Name', 'Engine')} {version['Version']}"
        self._uncapped = uncapped(info, self._engine)
        self._has_warned = False

    def describe(self) -> str:
        return self._engine + f", which can't cap {' or '.join(self._uncapped)}" * bool(self._uncapped)

    def lacks(self, environment: Environment, layer: Layer | None = None) -> str | None:
        return None

    def prepare(self, environment: Environment, note: Callable[[str], None], layer: Layer | None = None) -> None:
        if self._uncapped and not self._has_warned:
            self._has_warned = True
            note(f"Warning: this is Docker {self.describe()}. Enable or delegate those cgroup controllers.")
        self._images.get(environment, layer, note)

    def start(self, environment: Environment, layer: Layer | None = None) -> DockerBox:
        try:
            image = self._images.get(environment, layer)
            if environment.container:
                return self._start_whole(image, environment, environment.container)
            return self._start_sealed(image, environment)
        except ENGINE_ERRORS as error:
            raise failure("the engine could not start a container", error) from None

    def close(self) -> None:
        self._removals.shutdown()
        self._client.close()

    def _remove_soon(self, container: str) -> None:
        """It takes a quarter of a short-lived container's time, and no trial need wait for it."""
        try:
            self._removals.submit(self._remove, container)
        except RuntimeError:  # the backend has closed
            self._remove(container)

    def _remove(self, container: str) -> None:
        with suppress(*ENGINE_ERRORS):
            self._client.api.remove_container(container, force=True, v=True)

    def _start_sealed(self, image: str, environment: Environment) -> DockerBox:
        spare_python = (f"{RUNTIME}/path",) * environment.may_lack_python
        layout = Layout(env={"USER": "agent"}, cap_each_process=False, more_programs=spare_python)
        options = f"rw,exec,nosuid,nodev,mode=1777,size={environment.disk_bytes}"
        container = self._create(
            image,
            environment,
            "1000:1000",
            network_mode="none",
            read_only=True,
            tmpfs={layout.workspace: options, layout.temporary[0]: options},
            shm_size=min(64 * 1024**2, environment.disk_bytes // 4),
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
        )
        return DockerBox(self._client.api, container, layout, self._remove_soon)

    def _start_whole(self, image: str, environment: Environment, wanted: Container) -> WholeDockerBox:
        config = self._client.images.get(image).attrs["Config"]
        workdir = wanted.workdir or config.get("WorkingDir") or "/"
        # Agents need both. The Python is not on PATH, which stays as the image has it.
        has_own = any(line.startswith("TMPDIR=") for line in config.get("Env") or ())
        env = {"MILEPOST_PYTHON": RUNTIME_PYTHON} | ({} if has_own else {"TMPDIR": "/tmp"}) | dict(wanted.env)
        layout = Layout(workdir, (f"{RUNTIME}/tmp",), env, cap_each_process=False)
        container = self._create(image, environment, "0:0", network_mode=wanted.network or "none")
        box = WholeDockerBox(self._client.api, container, layout, self._remove_soon)
        box.image = settings_in(config)
        return box

    def _create(self, image: str, environment: Environment, user: str, **walls: Any) -> str:
        container = self._client.api.create_container(
            image,
            entrypoint=executor_argv(RUNTIME_PYTHON if environment.may_lack_python else "python3"),
            command=[str(GREETING_SECONDS)],
            user=user,
            hostname="sandbox",
            working_dir="/",
            stdin_open=True,  # and closed with the line, so the container ends if the harness does
            stop_signal="SIGKILL",  # the executor would ignore anything gentler
            use_config_proxy=False,  # proxy settings may hold a password
            healthcheck={"test": ["NONE"]},
            labels={LABEL: self._owner},
            host_config=self._limits(environment, walls),
        )
        return str(container["Id"])

    def _limits(self, environment: Environment, walls: dict[str, Any]) -> Any:
        return self._client.api.create_host_config(
            **walls,
            init=False,
            mem_limit=f"{environment.memory_mb}m",
            memswap_limit=f"{environment.memory_mb}m",
            # The engine drops other caps that it can't keep, but refuses this one.
            nano_cpus=None if "processors" in self._uncapped else int(min(environment.cpus, self._cpus) * 1e9),
            pids_limit=environment.processes,
            log_config=LogConfig(type="none"),
        )
