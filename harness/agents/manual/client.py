"""Finds a run's open manual trials, and speaks to one."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from milepost.harness.agents.manual.wire import Look, Reply, Request, Standing, State
from milepost.harness.hatch import dial, hear
from milepost.records.errors import InputError
from milepost.records.run_folder import ATTACH_FILE, PLAN_FILE, TRIALS, read_run

POLL_SECONDS = 0.1


class ClosedError(InputError):
    """The trial is no longer open."""


@dataclass(frozen=True)
class Client:
    folder: Path  # the trial's

    def send(self, request: Request) -> Reply:
        try:
            with dial(self.folder / ATTACH_FILE, request) as line:
                return hear(line, Reply)
        except PermissionError:
            raise InputError(f"{self.folder}: another user started this trial, and only they can attach.") from None
        except (OSError, ValueError):
            raise ClosedError(
                f"the trial {self.folder.name} is no longer open: it has ended, or its run has stopped. "
                "The run's own terminal says which."
            ) from None


def open_trials(run: Path, wanted: str | None = None, wait: float = 0) -> list[Standing]:
    """Those that `wanted` names, if it is given. Waits for one to open, unless all have ended."""
    deadline = time.monotonic() + wait
    while True:
        found = []
        for address in sorted((run / TRIALS).glob(f"*/{ATTACH_FILE}")):
            with suppress(ClosedError):
                found.append(Client(address.parent).send(Look()).trial)
        found = [trial for trial in found if trial.state is not State.CLOSED]
        if wanted:
            found = [trial for trial in found if wanted in (trial.trial_id, trial.task_id)]
        if found:
            return found
        if time.monotonic() >= deadline:
            read_run(run)  # says so, if it is not a run at all
            return []
        with suppress(InputError):  # it may be half made
            if (run / PLAN_FILE).exists() and not read_run(run).unfinished:
                return []
        time.sleep(POLL_SECONDS)


def why_none_is_open(run: Path, wanted: str | None) -> str:
    finished = read_run(run)
    for record in finished.records:
        if record.trial_id == wanted:
            return f"--trial {wanted}: it has ended, as {record.outcome}{f' ({record.reason})' * bool(record.reason)}."
    if wanted and (others := open_trials(run)):
        return f"--trial {wanted}: no such trial is open. Choose from: {', '.join(trial.trial_id for trial in others)}."
    if not finished.unfinished:
        return f"{run}: all its trials have ended. Start a run with `--agent manual`."
    return f"{run}: no manual trial is open. If the run is starting, pass --wait SECONDS. If it stopped, resume it."
