"""Runs a generated task's checks as docs/checks.md describes, without the harness: a failure here is the task's."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from milepost.harness.stage import set_stage
from milepost.harness.tasks.targets import Selection
from milepost.records.record import Workload
from milepost.tasks import kv_store
from milepost.tasks.kit.files import write_files
from support.families import Court

PR_CAPBSET_DROP = 24


@dataclass(frozen=True)
class Verdict:
    status: int
    feedback: str
    figures: dict


class GeneratedTask:
    def __init__(self, folder, workload, seed):
        kv_store.generate(Workload(workload), seed, folder)
        self.folder = folder
        self.settings = tomllib.loads((folder / "task.toml").read_text())
        self.milestones = {milestone["id"]: milestone for milestone in self.settings["milestones"]}
        self.package = self.milestones["log"]["allowed_paths"][0]

    def checks_in_force(self, milestone):
        return sorted({"requests", *(check["name"] for check in self.milestones[milestone]["checks"])})

    def run(self, milestone, check, solution="solution", files=None, earlier="solution", old_files=None):
        """Judges the `earlier` solutions up to `milestone`, with the folder `solution` and `files` laid over them.

        `old_files` are laid over the checkpoints.
        """
        owner = "log" if check == "requests" else milestone
        (spec,) = (it for it in self.milestones[owner]["checks"] if it["name"] == check)
        with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile() as result:
            scratch = Path(name)
            self._build(scratch / "workspace", milestone, earlier, solution, files)
            for release in spec.get("checkpoints", []):
                self._build(scratch / "checkpoints" / release, release, earlier, earlier, old_files)
            shutil.copytree(self.folder / "milestones" / owner / "checks", scratch / "checks")
            status = subprocess.run(
                ["sh", "-c", spec["run"]],
                cwd=scratch / "workspace",
                env={
                    "PATH": f"{Path(sys.executable).parent}:{os.defpath}",
                    "MILEPOST_CHECKS": str(scratch / "checks"),
                    "MILEPOST_CHECKPOINTS": str(scratch / "checkpoints"),
                    "MILEPOST_MILESTONE": milestone,
                    "MILEPOST_RESULT": f"/dev/fd/{result.fileno()}",
                },
                pass_fds=[result.fileno()],
                preexec_fn=_drop_capabilities,
                timeout=spec["seconds"],
            ).returncode
            written = json.loads(result.read() or "{}")
        return Verdict(status, written.get("feedback", ""), written.get("figures", {}))

    def _build(self, workspace, milestone, earlier, solution, files):
        shutil.copytree(self.folder / "workspace", workspace)
        for each in self.milestones:
            for layer in ("reveal", solution if each == milestone else earlier):
                if layer:
                    shutil.copytree(self.folder / "milestones" / each / layer, workspace, dirs_exist_ok=True)
            if each == milestone:
                break
        write_files(files or {}, workspace)


def _drop_capabilities():
    """As sandboxes do, since root's would open a sealed process. It fails harmlessly for other users."""
    prctl = ctypes.CDLL(None).prctl
    for capability in range(64):
        prctl(PR_CAPBSET_DROP, capability, 0, 0, 0)


@pytest.fixture(scope="session")
def task(tmp_path_factory):
    return cache(lambda workload, seed: GeneratedTask(tmp_path_factory.mktemp("task"), workload, seed))


@pytest.fixture(scope="session")
def court(request):
    with ExitStack() as stages:

        @cache
        def convene(family, workload, seed, sandbox="bubblewrap"):
            request.getfixturevalue("docker_engine" if sandbox == "docker" else sandbox)
            selection = Selection([family], [Workload(workload)], [seed])
            return Court(stages.enter_context(set_stage(selection, sandbox, trusted=True)))

        yield convene
