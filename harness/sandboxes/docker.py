"""Containers on Docker or Podman, each attached once. Nothing of the host is mounted, so the engine may be remote."""

import socket
import struct
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import datetime
from typing import Any

import docker
from docker.types import LogConfig

from milepost.harness.errors import HarnessError
from milepost.harness.sandboxes.engine import ENGINE_ERRORS, LABEL, connect, root_cause
from milepost.harness.sandboxes.images import Images
from milepost.harness.sandboxes.line import executor_argv
from milepost.harness.sandboxes.protocol import Environment, Layer, Layout, SandboxLostError, SandboxWreckedError, loss

FRAME_HEADER = struct.Struct(">BxxxL")  # the stream (1 is stdout), then the length
STDOUT = 1


class DockerBackend:
    name = "docker"
    isolated = True

    def __init__(self, owner: str = "") -> None:
        """`owner` labels the containers, so that a person can tell whose they are."""
        self._client = connect()
        self._images = Images(self._client)
        self._owner = owner
        self._cpus: int = self._client.info()["NCPU"]

    def describe(self) -> str:
        version = self._client.version()
        return f"{version.get('Components', [{}])[0].get('Name', 'Engine')} {version['Version']}"

    def lacks(self, environment: Environment, layer: Layer | None = None) -> str | None:
        return None

    def prepare(self, environment: Environment, note: Callable[[str], None], layer: Layer | None = None) -> None:
        self._images.get(environment, layer, note)

    def start(self, environment: Environment, layer: Layer | None = None) -> "DockerBox":
        layout = Layout(env={"USER": "agent"}, cap_each_process=False)
        try:
            container = self._client.api.create_container(
                self._images.get(environment, layer),
                entrypoint=executor_argv("python3"),
                command=[],
                user="1000:1000",
                hostname="sandbox",
                working_dir="/",
                stdin_open=True,  # and closed with the line, so the container ends if the harness does
                stop_signal="SIGKILL",  # the executor would ignore anything gentler
                use_config_proxy=False,  # proxy settings may hold a password
                labels={LABEL: self._owner},
                host_config=self._limits(environment, layout),
            )
            return DockerBox(self._client.api, container["Id"], layout)
        except ENGINE_ERRORS as error:
            raise HarnessError(f"the engine could not start a container: {root_cause(error)}") from None

    def close(self) -> None:
        self._client.close()

    def _limits(self, environment: Environment, layout: Layout) -> Any:
        options = f"rw,exec,nosuid,nodev,mode=1777,size={environment.disk_bytes}"
        return self._client.api.create_host_config(
            network_mode="none",
            read_only=True,
            tmpfs={layout.workspace: options, layout.temporary[0]: options},
            shm_size=min(64 * 1024**2, environment.disk_bytes // 4),
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            init=False,
            mem_limit=f"{environment.memory_mb}m",
            memswap_limit=f"{environment.memory_mb}m",
            nano_cpus=int(min(environment.cpus, self._cpus) * 1e9),
            pids_limit=environment.processes,
            log_config=LogConfig(type="none"),
        )


class DockerBox:
    def __init__(self, api: docker.APIClient, container: str, layout: Layout) -> None:
        self.layout = layout
        self._api = api
        self._container = container
        self._stderr = b""
        self._frames = bytearray()
        self._attached: Any = None
        try:
            self._attached = api.attach_socket(container, params={"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
            # Over a Unix socket or plain TCP the SDK gives a read-only wrapper.
            self._socket: socket.socket = getattr(self._attached, "_sock", self._attached)
            api.start(container)
        except BaseException:
            self.destroy()
            raise

    def fileno(self) -> int:
        return self._socket.fileno()

    def send(self, data: bytes, seconds: float) -> int:
        self._socket.settimeout(seconds)
        return self._socket.send(data)

    def receive(self, seconds: float) -> bytes:
        self._socket.settimeout(seconds)
        while not (output := self._unframe()):
            if not (chunk := self._socket.recv(256 * 1024)):
                break
            self._frames += chunk
        return output

    def recover(self) -> None:
        try:
            self._api.wait(self._container, timeout=5)
            state = self._api.inspect_container(self._container)["State"]
            out_of_memory = state["OOMKilled"] and not self._was_killed(datetime.fromisoformat(state["FinishedAt"]))
        except ENGINE_ERRORS as error:
            raise SandboxLostError(f"the container or its engine went away: {root_cause(error)}") from None
        if out_of_memory:
            raise SandboxWreckedError("the sandbox ran out of memory")
        raise loss(state["ExitCode"], self._stderr.decode(errors="replace"))

    def destroy(self) -> None:
        with suppress(*ENGINE_ERRORS):
            self._api.remove_container(self._container, force=True, v=True)
        if self._attached is not None:
            if response := getattr(self._attached, "_response", None):
                response.close()
            self._socket.close()

    def _was_killed(self, finished: datetime) -> bool:
        """The engine sets OOMKilled if any command ever ran out of memory, whatever ended the container."""
        end = int(finished.timestamp()) + 2
        kills = self._api.events(since=end - 60, until=end, filters={"container": self._container, "event": "kill"})
        with closing(kills):
            return any(kills)

    def _unframe(self) -> bytes:
        """The output in the frames that have come whole."""
        output = []
        while len(self._frames) >= FRAME_HEADER.size:
            stream, length = FRAME_HEADER.unpack_from(self._frames)
            if len(self._frames) < (end := FRAME_HEADER.size + length):
                break
            if stream == STDOUT:
                output.append(self._frames[FRAME_HEADER.size : end])
            else:
                self._stderr = (self._stderr + self._frames[FRAME_HEADER.size : end])[-500:]
            del self._frames[:end]
        return b"".join(output)
