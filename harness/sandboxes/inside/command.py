"""Runs one command to its end, whatever it does with its input, output and children."""

from __future__ import annotations

import os
import select
import signal
import time
from binascii import a2b_base64, b2a_base64
from contextlib import ExitStack, suppress

from milepost.harness.sandboxes.inside.output import Ends
from milepost.harness.sandboxes.inside.port import Port
from milepost.harness.sandboxes.inside.processes import kill_command, reap
from milepost.harness.sandboxes.inside.wire import HARNESS_FD, HarnessGone, arrived, read, send

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from milepost.harness.sandboxes.inside.wire import Message

OUTPUT_END_BYTES = 32 * 1024
MAX_REPORT_BYTES = 1024**2
MAX_CALL_BYTES = 64 * 1024
MAX_CALLERS = 32
MAX_DAEMON_PIPES = 64
READ_BYTES = 1024**2  # a pipe's largest size, so that one read empties it
REPORT_FD = 3
# When memory runs out, the kernel is to pick the command and not the executor.
LAUNCHER = '{ echo 1000 >/proc/self/oom_score_adj; ulimit -c 0; ulimit -d "$0"; } 2>/dev/null; exec "$@"'


class Runner:
    def __init__(self, data_limit_kb: str, serve: Callable[[Message], None], on_start: Callable[[], None]) -> None:
        self.data_limit_kb = data_limit_kb
        self.serve = serve  # a request that cuts in
        self.on_start = on_start
        self.daemon_pipes: list[int] = []  # still drained, or a daemon would die when it next prints
        self.port_number = 0
        self.child_ended, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)

    def run(self, request: Message) -> Message:
        with ExitStack() as cleanup:
            return _Command(self, request, cleanup).finish()


class _Command:
    def __init__(self, runner: Runner, request: Message, cleanup: ExitStack) -> None:
        self._runner = runner
        self._cleanup = cleanup
        self._request = request
        self._poll = select.poll()
        self._handlers: dict[int, Callable[[int], object]] = {}
        self._output = Ends(OUTPUT_END_BYTES)
        self._report = b""
        self._stdin = memoryview(a2b_base64(request["stdin"]))
        self._calls: dict[int, bytes] = {}
        self._asking: list[int] = []  # callers that await a reply, in order
        self._asked = 0.0
        self._port: Port | None = None
        self._stopped = False
        self._owned: set[int] = set()
        self._started = time.monotonic()
        self._status: int | None = None
        cleanup.callback(self._close_all)

    def finish(self) -> Message:
        if self._request["socket"]:
            self._listen(self._request["socket"])
        if self._request["port"]:
            self._open_port()
        try:
            self._spawn()
        except OSError as error:  # out of processes or memory, which is the agent's doing
            self._output.add(f"The command could not start: {error.strerror}\n".encode())
            self._status = 126
            return self._result()
        self._runner.on_start()
        try:
            self._obey()
            while self._status is None and not self._stopped and (left := self._request["seconds"] - self._used()) > 0:
                self._turn(3600 if self._asking else min(left, 3600))
        except HarnessGone:
            kill_command(self._pid)
            raise
        if self._status is None:
            kill_command(self._pid)
        self._read_last_words()
        return self._result()

    def _used(self) -> float:
        """A wait for a reply is off the command's clock."""
        return (self._asked if self._asking else time.monotonic()) - self._started

    def _turn(self, seconds: float) -> None:
        passing = {}  # what the port waits for changes from turn to turn
        for fd, events, handler in self._port.interests() if self._port else ():
            passing[fd] = handler
            self._poll.register(fd, events)
        ready = self._poll.poll(seconds * 1000)
        for fd in passing:
            self._poll.unregister(fd)
        for fd, _ in ready:
            if handle := passing.get(fd) or self._handlers.get(fd):
                handle(fd)

    def _result(self) -> Message:
        output, dropped = self._output.text()
        return {
            "status": 128 + signal.SIGKILL if self._status is None else self._status,
            "output": output,
            "dropped_bytes": dropped,
            "timed_out": self._status is None,
            "seconds": self._used(),
            "report": b2a_base64(self._report, newline=False).decode(),
        }

    def _spawn(self) -> None:
        stdin, feed = self._pipe()
        self._output_pipe, stdout = self._pipe()
        self._report_pipe, report = self._pipe()
        handed_over = [(stdin, 0), (stdout, 1), (stdout, 2)] + [(report, REPORT_FD)] * self._request["report"]
        self._pid = os.posix_spawn(
            "/bin/sh",
            ["sh", "-c", LAUNCHER, self._runner.data_limit_kb, *self._request["argv"]],
            {**os.environ, **self._request["env"]},
            file_actions=[(os.POSIX_SPAWN_DUP2, ours, theirs) for ours, theirs in handed_over],
            setpgroup=0,
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
        )
        for fd in (stdin, stdout, report):
            self._close(fd)
        for fd in (feed, self._output_pipe, self._report_pipe):
            os.set_blocking(fd, False)
        self._watch(feed, self._feed, select.POLLOUT)
        self._watch(self._output_pipe, self._read_output)
        self._watch(self._report_pipe, self._read_report)
        self._watch(self._runner.child_ended, self._reap)
        self._watch(HARNESS_FD, self._read_line)
        for fd in self._runner.daemon_pipes:
            self._watch(fd, self._drain)

    def _pipe(self) -> tuple[int, int]:
        ends = os.pipe()
        self._owned.update(ends)
        return ends

    def _watch(self, fd: int, handler: Callable[[int], object], events: int = select.POLLIN) -> None:
        self._handlers[fd] = handler
        self._poll.register(fd, events)

    def _unwatch(self, fd: int) -> None:
        if self._handlers.pop(fd, None):
            self._poll.unregister(fd)

    def _close(self, fd: int) -> None:
        self._unwatch(fd)
        self._owned.discard(fd)
        os.close(fd)

    def _close_all(self) -> None:
        for fd in self._owned:
            os.close(fd)

    def _read(self, fd: int) -> bytes:
        """What is there now. At the end of the stream it closes `fd`."""
        try:
            chunk = os.read(fd, READ_BYTES)
        except BlockingIOError:
            return b""
        except ConnectionError:
            chunk = b""
        if not chunk:
            self._close(fd)
        return chunk

    def _feed(self, fd: int) -> None:
        try:
            self._stdin = self._stdin[os.write(fd, self._stdin) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._stdin = self._stdin[:0]
        if not self._stdin:
            self._close(fd)

    def _read_output(self, fd: int) -> None:
        self._output.add(self._read(fd))

    def _read_report(self, fd: int) -> None:
        self._report += self._read(fd)[: MAX_REPORT_BYTES + 1 - len(self._report)]  # one byte over shows the excess

    def _drain(self, fd: int) -> None:
        self._read(fd)
        if fd not in self._handlers:
            self._runner.daemon_pipes.remove(fd)

    def _reap(self, fd: int) -> None:
        os.read(fd, READ_BYTES)
        self._status = reap().get(self._pid, self._status)

    def _read_line(self, fd: int) -> None:
        read()
        self._obey()

    def _obey(self) -> None:
        for message in arrived():
            if "op" in message:
                self._runner.serve(message)
            elif "reply" in message:
                self._reply(message["reply"])
            elif "kill" in message:
                self._stopped = True
            elif self._port:
                self._port.hear(message)

    def _read_last_words(self) -> None:
        """Takes what the pipes hold without waiting for their end, which a daemon could put off for ever."""
        for fd, take in [(self._output_pipe, self._read_output), (self._report_pipe, self._read_report)] * 2:
            if self._handlers.get(fd) == take:
                take(fd)
        if self._handlers.get(self._output_pipe) == self._read_output:
            self._owned.remove(self._output_pipe)
            self._runner.daemon_pipes.append(self._output_pipe)
        if len(self._runner.daemon_pipes) > MAX_DAEMON_PIPES:
            os.close(self._runner.daemon_pipes.pop(0))

    def _open_port(self) -> None:
        self._port = Port(self._runner.port_number)
        self._cleanup.callback(self._port.close)
        self._runner.port_number = self._port.number
        self._request["env"]["MILEPOST_GATEWAY"] = self._port.url

    def _listen(self, path: str) -> None:
        """Opens the socket through which the command can reach the harness."""
        import socket  # most sandboxes never need it

        server = self._cleanup.enter_context(socket.socket(socket.AF_UNIX))
        workspace = os.getcwd()
        with suppress(OSError):  # an agent that has spoiled its scratch folder can't ask, but may still work
            with suppress(FileNotFoundError):
                os.unlink(path)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.chdir(os.path.dirname(path))  # a socket's full path may be no longer than 107 bytes
            server.bind(os.path.basename(path))
            os.chmod(os.path.basename(path), 0o777)  # the command may be another user's
            server.listen(MAX_CALLERS)
            self._watch(server.fileno(), lambda _: self._greet(server.accept()[0].detach()))
        os.chdir(workspace)

    def _greet(self, fd: int) -> None:
        if len(self._calls) >= MAX_CALLERS:
            os.close(fd)
            return
        os.set_blocking(fd, False)
        self._owned.add(fd)
        self._calls[fd] = b""
        self._watch(fd, self._hear)

    def _hear(self, fd: int) -> None:
        call = self._calls[fd] = self._calls[fd] + self._read(fd)
        if call.endswith(b"\n") and len(call) <= MAX_CALL_BYTES:
            if not self._asking:
                self._asked = time.monotonic()
            self._asking.append(fd)
            self._unwatch(fd)
            send({"call": call.decode(errors="replace")})
        elif len(call) > MAX_CALL_BYTES or fd not in self._handlers:
            self._hang_up(fd)

    def _reply(self, text: str) -> None:
        fd = self._asking.pop(0)
        if not self._asking:
            self._started += time.monotonic() - self._asked
        with suppress(OSError):
            os.write(fd, text.encode())
        self._hang_up(fd)

    def _hang_up(self, fd: int) -> None:
        del self._calls[fd]
        if fd in self._owned:
            self._close(fd)
