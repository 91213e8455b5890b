"""Runs the command in the background, to be killed."""

import subprocess
import time
from contextlib import contextmanager

from support.cli import PROGRAM, clean_environment


@contextmanager
def running(*args, env=None, program=(PROGRAM,), **how):
    """It is killed on the way out, if it has not ended."""
    how = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True} | how
    with subprocess.Popen([*program, *map(str, args)], env=clean_environment() | (env or {}), **how) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, process=None, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        assert not process or process.poll() is None, process.stderr and process.stderr.read()
        time.sleep(0.05)
    return found


def logged(run, text):
    """How often the events of all its trials hold this."""
    return sum(file.read_text().count(text) for file in run.glob("trials/*/events.jsonl"))
