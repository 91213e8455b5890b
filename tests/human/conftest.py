"""A run in a process of its own, and `milepost review` on a real terminal."""

import fcntl
import json
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time
from contextlib import ExitStack

import pytest

from support.cli import PROGRAM, clean_environment
from support.runs import Finished

PATIENCE_SECONDS = 120


class Window:
    def __init__(self, *args):
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 30, 120, 0, 0))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        env = clean_environment() | {"TERM": "dumb"}
        self.process = subprocess.Popen([PROGRAM, *map(str, args)], env=env, start_new_session=True, **streams)
        os.close(theirs)
        self._unread = b""

    def until(self, pattern):
        """Gives what was printed up to the pattern's end."""
        while not (found := re.search(pattern.encode(), self._unread)):
            assert select.select([self._ours], [], [], PATIENCE_SECONDS)[0], self._unread.decode()
            try:
                self._unread += os.read(self._ours, 65536)
            except OSError:
                pytest.fail(f"it ended before {pattern!r}: {self._unread.decode()}")
        seen, self._unread = self._unread[: found.end()], self._unread[found.end() :]
        return seen.decode()

    def type(self, text):
        os.write(self._ours, text.encode())

    def at(self, prompt, line):
        seen = self.until(prompt)
        self.type(f"{line}\n")
        return seen

    def take_up(self, typed=""):
        self.at(r"q leaves\] ", typed)

    def choose(self, line):
        return self.at(r"help\) > ", line)

    def close(self):
        if self._ours is not None:
            os.close(self._ours)
            self._ours = None
        self.process.wait(PATIENCE_SECONDS)


class OpenRun:
    def __init__(self, out, milepost, stack):
        self.out = out
        self._milepost = milepost
        self._stack = stack

    def start(self, *args, env=None):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        env = clean_environment() | (env or {})
        process = subprocess.Popen([PROGRAM, *map(str, args)], env=env, text=True, **pipes)
        self.process = self._stack.enter_context(process)
        self._stack.callback(process.terminate)

    def command(self, name, *args, status=0):
        done = self._milepost(name, self.out, *args)
        assert done.returncode == status, done.stderr
        return done

    def json(self, name, *args, status=0):
        return json.loads(self.command(name, *args, "--format", "json", status=status).stdout)

    def waiting(self, count=1):
        while len(items := self.json("review", "list", "--wait", PATIENCE_SECONDS)["items"]) < count:
            assert self.process.poll() is None, self.process.stderr.read()
        return items

    def decide(self, action, *more, by="ann"):
        """On the oldest item, at a minute each."""
        item = self.waiting()[0]
        self.command("review", action, item["id"], *more, "--as", by, "--minutes", 1)
        return item

    def window(self, by, *more):
        window = Window("review", self.out, "--as", by, *more)
        self._stack.callback(window.close)
        return window

    def await_status(self, wanted):
        while not wanted(status := self.json("status")):
            assert self.process.poll() is None, self.process.stderr.read()
            time.sleep(0.05)
        return status

    def wait(self, status=0):
        self.printed = self.process.communicate(timeout=PATIENCE_SECONDS)[1]
        assert self.process.returncode == status, self.printed
        return Finished(self.process, self.out)


@pytest.fixture
def run(milepost, tmp_path):
    with ExitStack() as stack:
        yield OpenRun(tmp_path / "the run", milepost, stack)


@pytest.fixture
def start(run, quick_sandbox, tmp_path):
    def begin(task, agent, *more, policy="", supervisor="human", env=None):
        (tmp_path / "policy.toml").write_text(f"schema_version = 1\n{policy}")
        options = ["--supervisor", supervisor, "--policy", tmp_path / "policy.toml", "--sandbox", quick_sandbox]
        run.start("run", task, "--agent", f"it={agent}", *options, "--out", run.out, *more, env=env)
        return run

    return begin
