"""The user's side of an attached trial: replies as text or JSON, and files on the host."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path, PurePosixPath
from typing import BinaryIO, Protocol

import msgspec

from milepost.harness.agents.manual.actions import NO_SUCH_FILE
from milepost.harness.agents.manual.wire import MAX_FILE_BYTES, Get, Pause, Put, Reply, Request, Standing, State, Submit
from milepost.records.errors import InputError
from milepost.records.text import printable

NOT_DONE = 3  # the exit status for an action that the trial's end cut short


class Sender(Protocol):
    def send(self, request: Request) -> Reply: ...


@dataclass
class Terminal:
    """Each method gives an exit status."""

    client: Sender
    as_json: bool = False
    last: Reply | None = None

    def do(self, request: Request) -> int:
        return self._show(request, self._send(request))

    def get(self, path: str, local: str) -> int:
        """`local` is a file, a folder, or - for stdout."""
        reply = self._send(Get(path))
        if (content := reply.content) is not None:
            if local != "-":
                target = Path(local)
                (target / PurePosixPath(path).name if target.is_dir() else target).write_bytes(content)
                reply = msgspec.structs.replace(reply, content=None)
            elif sys.stdout.isatty() and not self.as_json:
                _print(content.decode(errors="replace"), end="")
            elif not self.as_json:
                sys.stdout.buffer.write(content)
        return self._show(Get(path), reply)

    def put(self, local: str, path: str) -> int:
        """`local` is a file, or - for stdin."""
        if local == "-":
            return self.do(Put(path, read_capped(sys.stdin.buffer, "stdin")))
        with open(local, "rb") as file:
            return self.do(Put(path, read_capped(file, local), executable=os.access(local, os.X_OK)))

    def edit(self, path: str) -> int:
        """Opens a copy in the user's editor. A copy that can't be put back is kept."""
        editor = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi")
        if not editor or not shutil.which(editor[0]):
            raise InputError(f"there is no editor '{shlex.join(editor)}'. Set EDITOR to one, such as 'code --wait'.")
        reply = self._send(Get(path))
        if reply.content is None and reply.status != NO_SUCH_FILE:
            return self._show(Get(path), reply)
        before = reply.content or b""
        copy = Path(tempfile.mkdtemp(prefix="milepost-edit-"), PurePosixPath(path).name)
        copy.write_bytes(before)
        status = subprocess.run([*editor, copy], check=False).returncode
        changed = copy.read_bytes() != before
        try:
            if status:
                raise InputError(f"the editor ended with status {status}, so {path} is as it was.")
            if not changed:
                note(f"{path} is unchanged.")
            elif not (status := self.put(str(copy), path)):
                changed = False
        finally:
            if changed:
                note(f"Your copy is kept at {copy}.")
            else:
                shutil.rmtree(copy.parent)
        return status

    def _send(self, request: Request) -> Reply:
        self.last = self.client.send(request)
        return self.last

    def _show(self, request: Request, reply: Reply) -> int:
        if self.as_json:
            print_json(**msgspec.to_builtins(reply))
        else:
            _print_reply(request, reply)
        if reply.refused:
            raise InputError(reply.refused)
        if isinstance(request, Submit) and reply.passed is not None:
            return int(not reply.passed)
        if reply.trial.state is State.CLOSED:
            return NOT_DONE
        return reply.status or int(reply.granted is False)


def read_capped(file: BinaryIO, name: str) -> bytes:
    content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{name}: past the limit of {MAX_FILE_BYTES // 1024**2} MB. Split it first.")
    return content


def print_json(**fields: object) -> None:
    print(msgspec.json.encode({"schema_version": 1, **fields}).decode(), flush=True)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def describe(trial: Standing) -> str:
    times = f"{_duration(trial.seconds_worked)} worked, {_duration(trial.seconds_left)} left"
    return f"{trial.task_id}, attempt {trial.attempt}, milestone '{trial.milestone}', round {trial.round}; {times}"


def _print_reply(request: Request, reply: Reply) -> None:
    if reply.passed is not None:
        failed = f" Failed: {', '.join(reply.failed_checks)}." if reply.failed_checks else ""
        _print("Passed." if reply.passed else f"Rejected.{failed}")
    if reply.message is not None:
        note(f"--- {describe(reply.trial)} ---")
    for text in filter(None, [reply.message, reply.answer]):
        _print(text)
    if reply.output:
        _print(reply.output, end="\n" if sys.stdout.isatty() and not reply.output.endswith("\n") else "")
    if reply.timed_out:
        note("The command was stopped at its time limit.")
    worked = f"{_duration(reply.trial.seconds_worked)} worked"
    if reply.trial.state is State.CLOSED:
        reason = f": {reply.reason}" if reply.reason else ""
        _print(f"The trial {f'ended as {reply.outcome}' if reply.outcome else 'is paused'}{reason} ({worked}).")
    elif isinstance(request, Pause | Submit) and reply.trial.state is not State.WORKING:
        note(f"The clock is stopped, at {worked}.")


def _print(text: str, end: str = "\n") -> None:
    """A pipe gets the text as it is. A terminal gets no control character but tabs and line ends."""
    if sys.stdout.isatty():
        lines = text.replace("\r\n", "\n").split("\n")
        text = "\n".join("\t".join(map(printable, line.split("\t"))) for line in lines)
    print(text, end=end, flush=True)


def _duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
