"""Runs the user's command for each warning, with the event as JSON on its stdin."""

import json
import os
import signal
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

import msgspec

from milepost.records.events import Warned
from milepost.records.record import Record

COMMAND_SECONDS = 30
PARTING_SECONDS = 10


class Notifier:
    """One at a time, and never in a trial's way."""

    def __init__(self, command: str, run: Path, note: Callable[[str], None]) -> None:
        self._command = command
        self._run = run
        self._note = note
        self._queue: SimpleQueue[bytes | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def send(self, trial: Record, warning: Warned) -> None:
        about = {
            "run": str(self._run.resolve()),
            "trial_id": trial.trial_id,
            "task_id": trial.task_id,
            "agent": trial.agent,
        }
        self._queue.put(json.dumps({"schema_version": 1, **about, **msgspec.to_builtins(warning)}).encode() + b"\n")

    def close(self) -> None:
        self._queue.put(None)
        self._thread.join(PARTING_SECONDS)
        if self._thread.is_alive():
            self._note("Warning: the notify command is still at work, and later warnings were not sent.")

    def _work(self) -> None:
        for event in iter(self._queue.get, None):
            with subprocess.Popen(
                self._command, shell=True, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
            ) as process:
                try:
                    process.communicate(event, COMMAND_SECONDS)
                except subprocess.TimeoutExpired:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
            if process.returncode:
                self._note(f"Warning: the notify command ended with status {process.returncode}.")
