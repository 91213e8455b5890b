"""Builds small tasks, runs them through the real command and opens the result."""

import json
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

import msgspec
import tomli_w

from milepost.records.events import LoggedEvent
from milepost.records.run_folder import read_run
from support.paths import SAMPLES

SPLIT_BILL = SAMPLES / "split-bill"
RIGHT_SPLIT = (SPLIT_BILL / "milestones/split/solution/bill.py").read_text()
RIGHT_WEIGHTS = (SPLIT_BILL / "milestones/weights/solution/bill.py").read_text()


def write_files(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def copy_split_bill(folder):
    return Path(shutil.copytree(SPLIT_BILL, folder))


def command_check(run, name="check", **more):
    return {"name": name, "kind": "command", "run": run, **more}


def file_milestone(name, **more):
    """Passes when a file of its own name exists, which is what its solution makes."""
    return {"id": name, "checks": [command_check(f"test -f {name}")], **more}


def make_task(folder, milestones, files=None, **settings):
    for milestone in milestones:
        home = f"milestones/{milestone['id']}"
        defaults = {f"{home}/instruction.md": f"Do the job called {milestone['id']}.\n"}
        if not any(name.startswith(f"{home}/solution/") for name in files or {}):
            defaults[f"{home}/solution/{milestone['id']}"] = "done\n"
        write_files(folder, defaults)
    task = {"schema_version": 1, "id": "made-up", **settings, "milestones": milestones}
    write_files(folder, {"task.toml": tomli_w.dumps(task), **(files or {})})
    return folder


def writes(**files):
    """A shell command that writes files. Two underscores in a name stand for a dot."""
    return "; ".join(f"printf %s {shlex.quote(text)} > {name.replace('__', '.')}" for name, text in files.items())


@dataclass
class Finished:
    process: object
    out: Path

    @property
    def records(self):
        return read_run(self.out).records

    @property
    def record(self):
        (only,) = self.records
        return only

    @property
    def folder(self):
        return self.out / "trials" / self.record.trial_id

    @property
    def rounds(self):
        return [one for milestone in self.record.milestones for one in milestone.rounds]

    @property
    def events(self):
        lines = (self.folder / "events.jsonl").read_bytes().splitlines()
        return [msgspec.json.decode(line, type=LoggedEvent).event for line in lines]

    def said(self, role):
        entries = map(json.loads, (self.folder / "transcript.jsonl").read_bytes().splitlines())
        return [entry["text"] for entry in entries if entry["role"] == role]
