"""A prompt that sends each line to the trial's sandbox, or to an action if it starts with a colon."""

import posixpath
import readline  # noqa: F401  (gives `input` editing and history)
import shlex
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

from milepost.harness.agents.manual.client import ClosedError
from milepost.harness.agents.manual.terminal import Terminal, note
from milepost.harness.agents.manual.wire import Exec, Pause, Show, State
from milepost.records.errors import InputError
from milepost.records.text import printable

PLAIN_WORDS = ("ask", "approve")  # what follows these is taken as typed, apostrophes and all
WAYS_OUT = ("exit", ":exit", ":quit", ":q")
WELCOME = "Lines run in the sandbox. `:edit FILE` edits, `:submit done` submits, and `:help` lists the rest."


class Shell:
    def __init__(self, terminal: Terminal, seconds: float) -> None:
        self.folder = "."
        self._terminal = terminal
        self._seconds = seconds

    def run(self, act: Callable[[list[str]], None], welcome: str = WELCOME) -> None:
        """Until the trial ends or the user leaves. Leaving stops the clock, and so does closing the window."""
        for number in (signal.SIGHUP, signal.SIGTERM):
            signal.signal(number, lambda received, _: sys.exit(128 + received))
        try:
            self._terminal.do(Show())
            note(welcome)
            with suppress(EOFError):
                while self._state is not State.CLOSED:
                    self._take_turn(act)
        finally:
            if self._state is not State.CLOSED:
                with suppress(ClosedError):
                    self._terminal.do(Pause())

    def inside(self, path: str) -> str:
        """A path in the sandbox starts from the working directory."""
        return posixpath.join(self.folder, path).removeprefix("./")

    @property
    def _state(self) -> State | None:
        return self._terminal.last.trial.state if self._terminal.last else None

    def _take_turn(self, act: Callable[[list[str]], None]) -> None:
        line = ""
        try:
            if self._state is not State.WORKING:
                read_line("Press Enter to go on. ")
                self._terminal.do(Show())
            elif (line := self._read_command()).strip() in WAYS_OUT:
                raise EOFError
            elif line.startswith(":"):
                act(_words(line[1:]))
            elif line.strip():
                self._exec(line)
        except KeyboardInterrupt:
            print(file=sys.stderr)
            if line:
                note("Stopped waiting. It goes on in the sandbox until it ends or times out, and the next line waits.")
        except ClosedError:
            raise
        except InputError as error:
            note(f"Error: {error}")
        except OSError as error:
            if error.filename is None:
                raise
            note(f"Error: {error.filename}: {error.strerror}.")

    def _exec(self, line: str) -> None:
        self._terminal.do(Exec(line, seconds=self._seconds, folder=self.folder))
        if reply := self._terminal.last:
            self.folder = reply.folder or self.folder
            if reply.status and not reply.timed_out:
                note(f"[exit status {reply.status}]")

    def _read_command(self) -> str:
        """Reads on through open quotes, a closing backslash and here-documents."""
        milestone = self._terminal.last.trial.milestone if self._terminal.last else ""
        text = read_line(printable(f"{milestone} {self.folder} $ "))
        if text.startswith(":"):
            return text
        while (tokens := _tokens(text)) is None:
            text += "\n" + read_line("> ")
        for end in (word.removeprefix("-") for mark, word in pairwise(tokens) if mark == "<<"):
            line = None
            while not end[:1].isdigit() and line != end:  # a digit follows a shift, as in $((1<<4))
                text += "\n" + (typed := read_line("> "))
                line = typed.lstrip("\t")
        return text


def read_line(prompt: str) -> str:
    return input(prompt if sys.stdin.isatty() else "").encode(errors="replace").decode().removesuffix("\r")


def _tokens(text: str) -> list[str] | None:
    try:
        return list(shlex.shlex(text, posix=True, punctuation_chars=True))
    except ValueError:
        return None


def _words(line: str) -> list[str]:
    action, _, rest = line.strip().partition(" ")
    if action in PLAIN_WORDS and rest:
        return [action, "--", rest]
    if action == "tool" and rest.partition(" ")[2].lstrip().startswith("{"):  # JSON keeps its quotes
        return [action, *rest.split(maxsplit=1)]
    try:
        return shlex.split(line)
    except ValueError as error:
        raise InputError(f"{error}.") from None
