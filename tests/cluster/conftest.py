"""Real Dask schedulers and workers, started as the manual starts them."""

import json
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from distributed.security import Security

from support.processes import running, wait_until

DASK = str(Path(sys.executable).with_name("dask"))


def tls_settings(folder):
    made = Security.temporary()
    files = {"cert": folder / "cert.pem", "key": folder / "key.pem"}
    files["cert"].write_text(made.tls_client_cert)
    files["key"].write_text(made.tls_client_key)
    return {"DASK_DISTRIBUTED__COMM__TLS__CA_FILE": str(files["cert"])} | {
        f"DASK_DISTRIBUTED__COMM__TLS__{role}__{part.upper()}": str(file)
        for role in ("SCHEDULER", "WORKER", "CLIENT")
        for part, file in files.items()
    }


class Dask:
    """`within` is a command that the process is started through."""

    def __init__(self, stack, folder, host, within):
        self._stack, self._folder = stack, folder
        self.tls = tls_settings(folder)
        self.homes = []
        where = ["--protocol", "tls", "--host", host, "--port", 0, "--dashboard-address", "127.0.0.1:0"]
        file = folder / "scheduler.json"
        self.scheduler = self._start(within, "scheduler", "--no-dashboard", *where, "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"), self.scheduler)
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, env=None, host="127.0.0.1", within=(), threads=1):
        self.homes.append(home := self._folder / f"worker{len(self.homes)}")
        home.mkdir()
        options = ["--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--nthreads", threads]
        env = {"TMPDIR": str(home), **(env or {})}
        worker = self._start(within, "worker", self.address, "--host", host, *options, env=env, cwd=home)
        wait_until(lambda: "Registered to" in worker.log.read_text(), worker)
        return worker

    def _start(self, within, *args, env=None, **how):
        log = self._folder / f"{args[0]}{len(self.homes)}.log"
        env = {"TMPDIR": str(self._folder)} | self.tls | (env or {})
        with log.open("w") as file:
            process = self._stack.enter_context(running(*args, program=[*within, DASK], env=env, stderr=file, **how))
        process.log = log
        return process


@pytest.fixture(scope="session")
def start_dask(tmp_path_factory):
    @contextmanager
    def start(host="127.0.0.1", within=()):
        with ExitStack() as stack:
            yield Dask(stack, tmp_path_factory.mktemp("dask"), host, within)

    return start
