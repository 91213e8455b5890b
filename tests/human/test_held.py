"""A sandbox that is held from another thread."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from milepost.harness.sandboxes import BACKENDS, Site
from milepost.harness.sandboxes.protocol import Environment
from milepost.harness.sandboxes.sandbox import Command, Sandbox
from milepost.records.workspaces.store import Store

TICKING = "while :; do echo >> ticks; sleep 0.01; done"
ECHOED = """
import os, socket, threading
line = socket.create_connection(("127.0.0.1", int(os.environ["MILEPOST_GATEWAY"].rpartition(":")[2])))
data = os.urandom(20_000_000)
threading.Thread(target=line.sendall, args=[data]).start()
print(line.makefile("rb").read(len(data)) == data)
"""


@pytest.fixture
def sandbox(sandbox_name, tmp_path):
    with closing(BACKENDS[sandbox_name](Site())) as backend, Sandbox(backend, Environment(), Store(tmp_path)) as opened:
        yield opened


def ticks(sandbox):
    entry = sandbox.freeze().get("ticks")
    return entry.size if entry else 0


def await_more(sandbox, count, running):
    while ticks(sandbox) <= count:
        assert not running.done()
        time.sleep(0.01)


def test_a_running_program_stands_still_until_the_last_hold_ends(sandbox):
    over = threading.Event()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(sandbox.run, Command(["bash", "-c", TICKING], 60, on_call=str, stop=over.is_set))
        await_more(sandbox, 0, running)
        with sandbox.held():
            with sandbox.held():
                before = ticks(sandbox)
            time.sleep(0.2)
            assert ticks(sandbox) == before
        await_more(sandbox, before, running)
        with sandbox.held():
            over.set()
            assert running.result().timed_out


def test_a_held_sandbox_moves_only_during_commands_that_are_on_the_clock(sandbox):
    with sandbox.held():
        assert sandbox.run(Command(["bash", "-c", f"{TICKING} & until test -s ticks; do :; done"], 60)).status == 0
        time.sleep(1)
        assert ticks(sandbox) < 30


def test_cutting_in_loses_nothing_of_a_relayed_connection(sandbox):
    ours, theirs = socket.socketpair()

    def echo():
        while chunk := ours.recv(65536):
            ours.sendall(chunk)

    with ours, ThreadPoolExecutor() as pool:
        pool.submit(echo)
        command = Command(["python3", "-c", ECHOED], 60, on_call=str, connect=lambda: theirs)
        running = pool.submit(sandbox.run, command)
        while not running.done():
            with sandbox.held():
                assert sandbox.freeze() == {}
            time.sleep(0.02)
        assert running.result().output == "True\n"
