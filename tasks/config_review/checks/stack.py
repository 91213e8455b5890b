"""Deploys `etc/` and `srv/` to a scratch folder, fills in the @NAMES@, and runs the daemons there."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from .services import Services

PORTS = {"nginx": ("ORIGIN",), "haproxy": ("EDGE", "ALT"), "bind": ("DNS",), "postgresql": ("DB",)}
POSTGRES = "/usr/lib/postgresql/15/bin"
COMMANDS = {
    "nginx": ["/usr/sbin/nginx", "-p", "@RUN@", "-c", "@RUN@/etc/nginx/nginx.conf", "-g", "daemon off;"],
    "haproxy": ["/usr/sbin/haproxy", "-db", "-f", "haproxy.cfg"],
    "bind": ["/usr/sbin/named", "-g", "-4", "-n", "1", "-c", "named.conf"],
    "postgresql": [f"{POSTGRES}/postgres", "-D", "@RUN@/db", "--config-file=@RUN@/etc/postgresql/postgresql.conf"],
}
DATABASES = ("orders", "billing", "reports")
PASSWORD = "lab"
SET_PASSWORDS = f"""DO $$ DECLARE it name; BEGIN FOR it IN SELECT rolname FROM pg_roles WHERE rolcanlogin LOOP
EXECUTE format('ALTER ROLE %I PASSWORD %L', it, '{PASSWORD}'); END LOOP; END $$"""
PATIENCE = 40
NOBODY = 65534


class StartError(Exception):
    """A daemon did not come up."""


class Stack(ExitStack):
    """Use it in a `with`, which stops the daemons. Ports are free ones, so stacks can share a loopback."""

    def start(self, daemons: list[str], content: dict[str, str] | None = None) -> None:
        """`content` is added to `srv/`."""
        self.folder = Path(
            self.enter_context(tempfile.TemporaryDirectory(prefix="lab", dir="/tmp", ignore_cleanup_errors=True))
        )
        self.ports = _free_ports()
        self._user = NOBODY if os.geteuid() == 0 else None  # PostgreSQL refuses root
        self._deploy(content or {})
        self.services = Services(str(self.folder))
        if self._user:
            for path in [self.folder, *self.folder.rglob("*")]:
                os.chown(path, self._user, -1)
        for daemon in daemons:
            if not (self.folder / "etc" / daemon).is_dir():
                raise StartError(f"etc/{daemon} is missing.")
        if "postgresql" in daemons:
            self._create_cluster()
        running = {daemon: self._spawn(daemon, [self._fill(word) for word in COMMANDS[daemon]]) for daemon in daemons}
        for daemon, process in running.items():
            deadline = time.monotonic() + PATIENCE
            while not self._is_ready(daemon):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise self._failure(daemon)
                time.sleep(0.01)

    def _fill(self, text: str) -> str:
        for name, port in self.ports.items():
            text = text.replace(f"@{name}_PORT@", str(port))
        return text.replace("@RUN@", str(self.folder))

    def _deploy(self, content: dict[str, str]) -> None:
        try:
            for tree in ("etc", "srv"):
                shutil.copytree(tree, self.folder / tree)
            for path in (self.folder / "etc").rglob("*"):
                if path.is_file():
                    path.write_text(self._fill(path.read_text("utf-8-sig", "replace")), "utf-8")
            for name, text in content.items():
                (self.folder / "srv" / name).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / "srv" / name).write_text(text)
        except OSError as error:
            raise StartError(f"etc/ and srv/ could not be deployed: {str(error)[:300]}") from None

    def _spawn(self, daemon: str, command: list[str], script: str = "") -> subprocess.Popen[bytes]:
        with open(self.folder / f"{daemon}.out", "wb") as log, tempfile.TemporaryFile() as feed:
            feed.write(script.encode())
            feed.seek(0)
            process = subprocess.Popen(
                command,
                stdin=feed,
                stdout=log,
                stderr=log,
                cwd=self.folder / "etc" / daemon,
                env={"LC_ALL": "C", "TZ": "UTC"},
                user=self._user,
                process_group=0,
            )
        self.callback(_stop, process, gently=daemon == "postgresql")
        return process

    def _create_cluster(self) -> None:
        roles, data = self.folder / "etc/postgresql/roles.sql", f"{self.folder}/db"
        if not roles.is_file():
            raise StartError("etc/postgresql/roles.sql is missing.")
        statements = [f"CREATE DATABASE {name} STRATEGY file_copy" for name in DATABASES]
        statements += [roles.read_text("utf-8"), SET_PASSWORDS]
        single = [f"{POSTGRES}/postgres", "--single", "-jF", "-D", data, "-c", "exit_on_error=on", "postgres"]
        initdb = [f"{POSTGRES}/initdb", "--no-sync", "--wal-segsize=1", "-U", "postgres", "-A", "reject", data]
        for command, script in ((initdb, ""), (single, "".join(f"{it};\n\n" for it in statements))):
            with suppress(subprocess.TimeoutExpired):
                if self._spawn("postgresql", command, script).wait(PATIENCE) == 0:
                    continue
            raise self._failure("postgresql")

    def _is_ready(self, daemon: str) -> bool:
        """BIND and PostgreSQL listen before they can answer."""
        try:
            if daemon == "bind" and b" running\n" not in (self.folder / "bind.out").read_bytes():
                return False
            if daemon == "postgresql" and b"\nready" not in (self.folder / "db/postmaster.pid").read_bytes():
                return False
            socket.create_connection(("127.0.0.1", self.ports[PORTS[daemon][0]]), 1).close()
        except OSError:
            return False
        return True

    def _failure(self, daemon: str) -> StartError:
        said = (self.folder / f"{daemon}.out").read_text("utf-8", "replace").replace(f"{self.folder}/", "")
        return StartError(f"{daemon} did not start on its port: {said[-600:].strip()}")


def _free_ports() -> dict[str, int]:
    with ExitStack() as held:
        names = [name for names in PORTS.values() for name in names]
        return {name: held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for name in names}


def _stop(process: subprocess.Popen[bytes], *, gently: bool) -> None:
    if gently:  # PostgreSQL's children leave its process group, and its shared memory would outlive a kill
        process.send_signal(signal.SIGQUIT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(5)
    if process.returncode is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
