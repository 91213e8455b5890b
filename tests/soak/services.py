"""The provider and the engine of a soak. Both are its own, so it may kill them."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from support.cli import clean_environment
from support.paths import REPOSITORY


class Model:
    def __init__(self, bill):
        self.bill, self.url = bill, ":0"
        self._start()

    def kill_and_restart(self):
        self.close()
        self._start()

    def close(self):
        self._process.kill()
        self._process.communicate()

    def _start(self):
        argv = [sys.executable, "-m", "soak.model", self.url.rpartition(":")[2], self.bill]
        self._process = subprocess.Popen(
            argv, cwd=REPOSITORY / "tests", env=clean_environment(), stdout=subprocess.PIPE
        )
        self.url = self._process.stdout.readline().decode().strip()


class Engine:
    def __init__(self, folder):
        self.folder = folder
        self._start()

    def kill_and_restart(self):
        self._end(signal.SIGKILL)
        for stale in (self.folder / "pid", self.folder / "exec/containerd/containerd.pid"):
            stale.unlink(missing_ok=True)
        self._start()

    def containers(self):
        return subprocess.check_output(["docker", "-H", self.address, "ps", "--all", "--quiet"], text=True).split()

    def close(self):
        self._end(signal.SIGTERM)
        for shim in self._shims():  # which it forgets if it is killed as it makes or removes a container
            for process in (*shim.children(), shim):
                process.kill()
        mounts = (mount.mountpoint for mount in psutil.disk_partitions(all=True))
        for mount in sorted((mount for mount in mounts if mount.startswith(f"{self.folder}/")), reverse=True):
            subprocess.run(["umount", "--lazy", mount], check=True)

    def executors(self):
        children = (child for shim in self._shims() for child in shim.children())
        return [child for child in children if child.name().startswith("python")]

    def _shims(self):
        address = str(self.folder / "exec/containerd/containerd.sock")
        return [process for process in psutil.process_iter(["cmdline"]) if address in (process.info["cmdline"] or ())]

    def _start(self):
        self.address = subprocess.check_output([REPOSITORY / ".ci/engine", self.folder], text=True).strip()

    def _end(self, how):
        engine = psutil.Process(int((self.folder / "pid").read_text()))
        family = [engine, *engine.children()]
        os.kill(engine.pid, how)
        for process in family:
            with suppress(psutil.NoSuchProcess):
                while process.status() != psutil.STATUS_ZOMBIE:
                    time.sleep(0.02)
