"""The installed command, and an environment for it that holds no one's keys."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = str(Path(sys.executable).with_name("milepost"))
PASSED_ON = ("PATH", "HOME", "TMPDIR", "LANG", "XDG_RUNTIME_DIR", "MILEPOST_BASE_IMAGE", "MILEPOST_BUILD_NETWORK")
SECONDS = 900

# Importing these takes most of a short command's time, so commands are forked from a process that has done it.
_PRELOADED = (
    *("cli.running", "harness.run", "harness.resume", "harness.gateway.server", "harness.agents.llm"),
    *("harness.sandboxes.bubblewrap", "harness.sandboxes.docker", "reports.terminal"),
)
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([f"milepost.{name}" for name in _PRELOADED])


def clean_environment():
    return {name: value for name, value in os.environ.items() if name in PASSED_ON or name.startswith("DOCKER_")}


def run_command(args, env, cwd):
    """Runs `milepost` in a process of its own. Settings that Python reads as it starts need a whole new one."""
    if any(name.startswith(("PYTHON", "LC_", "SSL_")) for name in env):
        return subprocess.run(
            [PROGRAM, *args],
            env=env,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=SECONDS,
        )
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("out", "err")]
        process = _FORKS.Process(target=_become_command, args=(args, env, cwd or Path.cwd(), streams))
        process.start()
        process.join(SECONDS)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(args, SECONDS)
        return subprocess.CompletedProcess([PROGRAM, *args], process.exitcode, *(one.read_text() for one in streams))


def _become_command(args, env, cwd, streams):
    for number, path in enumerate([os.devnull, *streams]):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), number)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    tempfile.tempdir = None
    sys.argv = [PROGRAM, *args]

    from milepost.cli.main import main

    main(prog_name="milepost")
