"""Judges workspaces that a test describes, with the real judge in a real sandbox."""

from contextlib import ExitStack
from functools import partial

import pytest

from milepost.harness.checks.judge import Judge, Submission
from milepost.harness.sandboxes import BACKENDS, Site
from milepost.harness.stage import Stage
from milepost.harness.tasks.load import load_task
from milepost.harness.tasks.targets import Loaded
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import Entry, Kind, overlay, parents
from support.runs import make_task


class Court:
    def __init__(self, stage):
        self.stage = stage
        (self.task,) = stage.tasks

    def tree(self, files):
        """A file is text, bytes or an entry."""
        tree = {folder: Entry(Kind.FOLDER) for path in files for folder in parents(path)}
        for path, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            is_entry = isinstance(content, Entry)
            tree[path] = content if is_entry else Entry(Kind.FILE, self.stage.store.add_bytes(data), 0o644, len(data))
        return tree

    def verdict(self, *work, consultant=None):
        """Judges the last of `work`, which has the files written in each milestone."""
        tree, checkpoints = self.task.workspace, {}
        for milestone, files in zip(self.task.milestones, work, strict=False):
            start = overlay(tree, milestone.reveal)
            tree = checkpoints[milestone.id] = overlay(start, self.tree(files))
        judge = Judge(self.stage.references[self.task.id], partial(self.stage.open_sandbox, self.task), consultant)
        return judge.judge(Submission(milestone, start, tree, checkpoints))

    def findings(self, *work, **options):
        return {check.spec.name: one.finding for check, one in self.verdict(*work, **options).examined}

    def finding(self, *work):
        return next(iter(self.findings(*work).values()))


@pytest.fixture
def court(quick_sandbox, tmp_path_factory):
    """Each check is named for its kind unless it has a name. `later` are more milestones."""
    with ExitStack() as stack:

        def make(*checks, files=None, later=(), **settings):
            folder = tmp_path_factory.mktemp("court")
            first = {"id": "a", "checks": [{"name": check["kind"], **check} for check in checks]}
            store = Store(folder / "objects")
            task = load_task(make_task(folder / "task", [first, *later], files, **settings), store)
            backend = BACKENDS[quick_sandbox](Site())
            stack.callback(backend.close)
            return Court(Stage(Loaded([task], [], []), store, backend))

        yield make
