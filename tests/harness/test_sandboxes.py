"""One conformance suite for every kind of sandbox."""

import hashlib
import os
import socket
import threading
import time
import tracemalloc
from contextlib import closing, suppress
from pathlib import Path

import pytest

from milepost.harness.sandboxes import BACKENDS, Site
from milepost.harness.sandboxes.protocol import Environment
from milepost.harness.sandboxes.sandbox import Command, RefusedError, Sandbox
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import Entry, Kind

SMALL = Environment(memory_mb=256, disk_mb=32, processes=64)


class Shell:
    def __init__(self, sandbox, store):
        self.sandbox = sandbox
        self.store = store

    def __call__(self, script, seconds=60, **more):
        return self.sandbox.run(Command(["bash", "-c", script], seconds, **more))

    def file(self, content, mode=0o644):
        digest, size = self.store.add([content])
        return Entry(Kind.FILE, digest, mode, size)

    def alive(self, pid_file):
        return self(f"kill -0 $(cat {pid_file})").status == 0


def shell_in(name, environment, folder):
    store = Store(folder)
    with closing(BACKENDS[name](Site())) as backend, Sandbox(backend, environment, store) as sandbox:
        yield Shell(sandbox, store)


@pytest.fixture
def sh(sandbox_name, tmp_path):
    yield from shell_in(sandbox_name, Environment(), tmp_path)


@pytest.fixture
def isolated(isolated_name, tmp_path):
    yield from shell_in(isolated_name, SMALL, tmp_path)


def test_a_command_gives_its_status_and_both_streams_in_order(sh):
    result = sh('echo "$GREETING"; echo err >&2; cat; exit 7', stdin=b"in", env={"GREETING": "a b"})
    assert (result.status, result.output, result.timed_out) == (7, "a b\nerr\nin", False)
    assert sh("kill -TERM $$").status == 143


def test_pytest_works_with_no_set_up(sh):
    assert sh("echo 'def test_it(): assert 1' > test_it.py; python3 -m pytest -q && pytest -q").status == 0


def test_a_timeout_kills_the_command_and_all_its_children_but_not_earlier_daemons(sh):
    sh("setsid sleep 100 & echo $! > earlier")
    escape = "(env -i setsid sh -c 'echo $$ > escaped; exec sleep 100' &)"
    result = sh(f"echo begun; trap '' TERM; sleep 100 & echo $! > child; {escape}; sleep 100", seconds=2)
    assert (result.timed_out, result.output) == (True, "begun\n")
    assert sh("test -s child -a -s escaped").status == 0
    assert (sh.alive("child"), sh.alive("escaped"), sh.alive("earlier")) == (False, False, True)


def test_a_gigabyte_of_output_keeps_its_ends_and_leaves_memory_flat(sh):
    tracemalloc.start()
    result = sh("printf head; head -c 1000000000 /dev/zero; printf tail", seconds=300)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.dropped_bytes == 1_000_000_008 - 64 * 1024
    assert result.output.startswith("head")
    assert result.output.endswith("tail")
    assert f"[{result.dropped_bytes} bytes dropped]" in result.output
    assert peak < 10 * 1024**2


@pytest.mark.parametrize(
    "script", ["cat; read line", "sleep 100 &", "yes &", "exit 3", "exec <&- >&- 2>&-", "cd /; export LEFT=over"]
)
def test_nothing_that_a_command_does_holds_up_the_next(sh, script):
    assert not sh(script, seconds=20).timed_out
    assert sh('echo "$PWD$LEFT"').output == f"{sh.sandbox.workspace}\n"


def test_input_that_is_never_read_does_not_block(sh):
    assert sh("echo fine", stdin=b"x" * 5_000_000).output == "fine\n"


def test_a_daemon_survives_printing_after_its_command_has_ended(sh):
    sh("(until test -f go; do sleep 0.05; done; seq 100000; touch printed) &")
    assert not sh("touch go; until test -f printed; do sleep 0.05; done", seconds=20).timed_out


def test_binary_output_and_split_characters_are_not_garbled(sh):
    assert sh(r"printf 'caf\303'; sleep 0.1; printf '\251'").output == "café"
    assert sh(r"printf 'a\377\000b'").output == "a\ufffd\0b"
    assert "\ufffd" not in sh("python3 -c \"print('€' * 100000)\"").output


def test_a_command_that_cannot_start_is_a_result(sh):
    assert sh("echo \0").status == 126
    assert sh("#" + "x" * 3_000_000).status == 126
    assert sh("true").status == 0


def test_killing_the_executor_loses_nothing(sh):
    sh("echo kept > file; kill -INT $PPID; kill -KILL $PPID")
    assert sh("cat file").output == "kept\n"


CLIENT = """
import os, socket, time
from concurrent.futures import ThreadPoolExecutor
def dial():
    return socket.create_connection(("127.0.0.1", int(os.environ["MILEPOST_GATEWAY"].rpartition(":")[2])))
def ask(words):
    os.chdir(os.path.dirname(os.environ["MILEPOST_SOCKET"]))
    line = socket.socket(socket.AF_UNIX)
    line.connect("socket")
    line.sendall(words + b"\\n")
    return line
"""


class FarEnd:
    """Serves each connection in a thread of its own."""

    def __init__(self, serve):
        self.serve = serve
        self.threads = []

    def __call__(self):
        near, far = socket.socketpair()
        self.threads.append(threading.Thread(target=self._serve, args=[far], daemon=True))
        self.threads[-1].start()
        return near

    def all_closed(self):
        for thread in self.threads:
            thread.join(20)
        return not any(thread.is_alive() for thread in self.threads)

    def _serve(self, connection):
        with connection, suppress(OSError):
            self.serve(connection)


def echo(connection):
    while data := connection.recv(65536):
        connection.sendall(data)


def flood(connection):
    block = bytes(65536)
    while True:
        connection.sendall(block)


def client(sh, script, seconds=60, **more):
    return sh("python3 -", seconds, stdin=(CLIENT + script).encode(), **more)


def test_more_connections_than_streams_all_carry_their_bytes_and_their_close(sh):
    script = """
def once(size):
    body = os.urandom(size)
    with dial() as line, ThreadPoolExecutor(1) as pool:
        back = pool.submit(line.makefile("rb").read)
        line.sendall(body)
        time.sleep(0.2)
        line.shutdown(socket.SHUT_WR)
        return back.result() == body
print(sum(ThreadPoolExecutor(100).map(once, [5_000_000] * 4 + list(range(96)))))
"""
    far = FarEnd(echo)
    assert client(sh, script, connect=far).output == "100\n"
    assert far.all_closed()


def test_a_close_or_a_refusal_at_either_end_reaches_the_other(sh):
    def refuse():
        raise ConnectionRefusedError

    read_all = "print(dial().makefile('rb').read())"
    assert client(sh, read_all, connect=FarEnd(lambda far: far.sendall(b"bye"))).output == "b'bye'\n"
    assert client(sh, read_all, connect=refuse).output == "b''\n"
    far = FarEnd(flood)
    script = "line = dial(); line.recv(1); line.close(); print(ask(b'closed?').recv(9))"
    assert client(sh, script, connect=far, on_call=lambda _: str(far.all_closed())).output == "b'True'\n"


def test_floods_that_nobody_reads_take_little_memory_and_can_be_stopped(sh):
    script = """
lines = [dial() for _ in range(4)]
sent = 0
try:
    while True:
        for line in lines:
            line.settimeout(1)
            sent += line.send(bytes(65536))
except socket.timeout:
    print(sent < 100_000_000, flush=True)
ask(b"stuck").recv(9)
time.sleep(100)
"""
    far, calls = FarEnd(flood), []
    tracemalloc.start()
    result = client(sh, script, connect=far, on_call=lambda call: calls.append(call) or "", stop=lambda: bool(calls))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (result.output, result.timed_out, far.all_closed()) == ("True\n", True, True)
    assert peak < 10 * 1024**2
    assert sh("echo next").output == "next\n"


def test_connections_flow_while_a_call_waits_off_the_clock(sh):
    heard = threading.Event()

    def answer(call):
        time.sleep(2.1)
        return str(heard.wait(20))

    script = "call = ask(b'well?'); time.sleep(0.2); line = dial(); line.sendall(b'x'); print(call.recv(9))"
    result = client(sh, script, 2, connect=FarEnd(lambda far: far.recv(1) and heard.set()), on_call=answer)
    assert (result.output, result.timed_out) == ("b'True'\n", False)


def test_stop_kills_a_command_and_its_children_in_heavy_traffic(sh):
    far = FarEnd(flood)
    script = "setsid sleep 100 & echo $! > child; cat < /dev/tcp/127.0.0.1/${MILEPOST_GATEWAY##*:} > /dev/null"
    assert sh(script, 1e6, connect=far, stop=lambda: bool(far.threads)).timed_out
    assert (sh.alive("child"), far.all_closed()) == (False, True)


def test_what_comes_too_late_for_a_command_does_not_reach_the_next(sh):
    sh("sleep 0.2", stop=lambda: time.sleep(0.4) or True)
    client(sh, "ask(b'well?'); time.sleep(0.1)", on_call=lambda call: time.sleep(0.4) or "late")
    with pytest.raises(ZeroDivisionError):
        client(sh, "ask(b'well?').recv(9)", on_call=lambda call: 1 / 0)
    assert sh("sleep 0.1; echo next").output == "next\n"


def test_the_port_stays_the_same_and_is_open_only_to_a_command_that_is_given_it(sh):
    script = "echo $MILEPOST_GATEWAY; echo > /dev/tcp/127.0.0.1/${MILEPOST_GATEWAY##*:}"
    first, second = (sh(script, connect=FarEnd(echo)) for _ in range(2))
    assert (first.status, first.output) == (0, second.output)
    assert sh(script, env={"MILEPOST_GATEWAY": first.output.strip()}).status == 1
    assert sh("echo $MILEPOST_GATEWAY").output == "\n"


def test_files_make_the_round_trip_exactly(sh):
    every_byte = bytes(range(256)) * 10_000  # holds Docker's detach keys, and spans several chunks
    tree = {
        "a dir": Entry(Kind.FOLDER),
        "a dir/é\nx": sh.file(every_byte),
        "empty": sh.file(b""),
        "link": Entry(Kind.LINK, "a dir"),
        "run": sh.file(b"#!/bin/sh\necho ran", 0o755),
    }
    sh.sandbox.lay(tree)
    assert sh("./run; cat link/*x link/*x > twice").output == "ran\n"
    frozen = sh.sandbox.freeze()
    assert frozen.pop("twice").content == hashlib.sha256(every_byte * 2).hexdigest()
    assert frozen == tree


def test_a_rewrite_of_the_same_size_and_time_is_seen(sh):
    sh("echo a > f; touch -d @1 f")
    sh.sandbox.freeze()
    sh("echo b > f; touch -d @1 f")
    assert sh.store.read(sh.sandbox.freeze()["f"].content) == b"b\n"


def test_freezing_reads_no_link_fifo_sparse_file_or_litter(sh):
    sh("ln -s /etc/passwd link; mkfifo fifo; truncate -s 1T sparse; mkdir -p .git/hooks __pycache__; touch x.pyc")
    assert sh.sandbox.freeze() == {
        "fifo": Entry(Kind.SKIPPED),
        "link": Entry(Kind.LINK, "/etc/passwd"),
        "sparse": Entry(Kind.SKIPPED),
    }


def test_modes_can_not_hide_files_or_keep_them_from_being_cleared(sh):
    sh("mkdir d; echo x > d/f; chmod 0 d/f d .")
    assert sh.store.read(sh.sandbox.freeze()["d/f"].content) == b"x\n"
    sh.sandbox.clear(everything=False)
    assert sh.sandbox.freeze() == {}


def test_laying_files_never_writes_through_a_link(sh):
    sh('mkdir "$TMPDIR/out"; ln -s "$TMPDIR/out" d; ln -s "$TMPDIR/out/target" f; mkdir -p g/h')
    tree = {"d": Entry(Kind.FOLDER), "d/x": sh.file(b"1"), "f": sh.file(b"2"), "g": sh.file(b"3")}
    sh.sandbox.lay(tree)
    assert sh('ls -A "$TMPDIR/out"').output == ""
    assert sh.sandbox.freeze() == tree


def test_endless_nesting_is_refused_and_can_still_be_cleared(sh):
    sh("python3 -c \"import os\nfor _ in range(3000): os.mkdir('d'); os.chdir('d')\"")
    with pytest.raises(RefusedError, match="nested too deeply"):
        sh.sandbox.freeze()
    sh.sandbox.clear(everything=False)
    assert sh.sandbox.freeze() == {}


def test_clearing_everything_leaves_no_process_or_file(sh):
    pid = sh('touch a "$TMPDIR/b" ~/c; setsid sleep 100 & echo $!').output.strip()
    sh.sandbox.clear(everything=True)
    assert sh(f'find . "$TMPDIR" -type f; kill -0 {pid} 2>/dev/null && echo alive').output == ""


def test_the_environment_holds_nothing_of_the_hosts(sandbox_name, tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "dummy-secret")
    for sh in shell_in(sandbox_name, Environment(), tmp_path):
        assert "dummy-secret" not in sh("env; cat /proc/$PPID/environ").output


def test_killing_every_process_leaves_the_sandbox_working(isolated):
    isolated("echo kept > file; kill -KILL -1; kill -STOP 1; kill -KILL $$")
    assert isolated("cat file").output == "kept\n"


def test_a_command_can_not_speak_in_the_executors_name(isolated):
    assert isolated("echo '{}' > /proc/1/fd/1").status != 0
    assert isolated("echo next").output == "next\n"


def test_there_is_no_network_privilege_or_host_file(isolated, tmp_path):
    (tmp_path / "private").write_text("x")
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert isolated(f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}").status != 0
    assert isolated("tail -n +3 /proc/net/route").output == ""
    assert isolated("grep -c 'Cap\\(Eff\\|Prm\\):.0*$' /proc/self/status; id -u").output == "2\n1000\n"
    assert isolated(f"test -e {tmp_path}/private || test -e {__file__}").status == 1
    assert isolated("touch /usr/x || touch /x || touch /etc/x || touch /dev/x").status != 0


def test_nothing_is_mounted_where_a_command_could_move_it_aside(isolated):
    mounted = [line.split()[1] for line in isolated("cat /proc/mounts").output.splitlines()]
    assert "/tmp" in mounted
    assert [path for path in mounted if path.startswith(("/tmp/", "/workspace/"))] == []


def test_a_full_disk_is_the_commands_problem(isolated):
    result = isolated("echo work > work; head -c 100000000 /dev/zero > big")
    assert "No space left" in result.output
    frozen = isolated.sandbox.freeze()
    assert (frozen["work"].kind, frozen["big"].kind) == (Kind.FILE, Kind.SKIPPED)


def test_eating_all_memory_kills_only_the_command(isolated):
    assert isolated("python3 -c \"x = b'x' * 600_000_000\"").status != 0
    assert isolated("echo next").output == "next\n"


def test_docker_caps_the_number_of_processes(docker_engine, tmp_path):
    breed = "import os, time\nfor n in range(200):\n    if not os.fork(): time.sleep(60); os._exit(0)"
    for sh in shell_in(docker_engine, SMALL, tmp_path):
        assert "BlockingIOError" in sh(f"python3 -c '{breed}'").output
        sh.sandbox.clear(everything=False)
        assert sh("echo next").output == "next\n"


def test_closing_a_process_sandbox_leaves_nothing_behind(tmp_path):
    for sh in shell_in("process", Environment(), tmp_path):
        pid = int(sh("setsid sleep 100 & echo $!").output)
    time.sleep(0.1)
    assert not os.path.exists(sh.sandbox.workspace)
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_bubblewrap_covers_a_hidden_folder_among_the_systems(bubblewrap, tmp_path):
    hidden = Path("/usr/share/doc")
    assert any(hidden.iterdir())
    backend = BACKENDS[bubblewrap](Site(hidden=[hidden]))
    with closing(backend), Sandbox(backend, SMALL, Store(tmp_path)) as sandbox:
        assert sandbox.run(Command(["ls", "-A", str(hidden)], 20)).output == ""
