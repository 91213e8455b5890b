"""Judges work on a family's tasks with the harness's own judge, in a real sandbox."""

from functools import partial

from milepost.harness.checks.judge import Judge, Submission
from milepost.harness.tasks.task import Solution
from milepost.records.workspaces.tree import Entry, Kind, overlay, parents
from milepost.tasks import FAMILIES

GENERATED = [name for name in FAMILIES if name != "upstream"]  # which is downloaded


class Court:
    """One generated task. The `court` fixture makes it: `court(family, workload, seed)`."""

    def __init__(self, stage):
        (self.task,) = stage.tasks
        self.milestones = self.task.milestones
        self._store = stage.store
        self._reference = stage.references[self.task.id]
        self._judge = Judge(self._reference, partial(stage.open_sandbox, self.task))

    def reference(self, milestone):
        """The text of each file in the reference's workspace."""
        tree = self._reference.workspace(milestone)
        return {path: self._store.read(it.content).decode() for path, it in tree.items() if it.kind is Kind.FILE}

    def judge(self, milestone, files=None, solution: Solution | None = None):
        """Each check's finding, by `milestone/name`, on `solution` or the reference, with `files` laid over it."""
        start = self._reference.start(milestone)
        work = self._reference.solve(start, solution or milestone.solution, milestone)
        for path, text in (files or {}).items():
            folders = dict.fromkeys(parents(path), Entry(Kind.FOLDER, mode=0o755))
            work = overlay(work, folders | {path: self._entry(text.encode())})
        verdict = self._judge.judge(Submission(milestone, start, work, self._reference.checkpoints(milestone)))
        return {check.id: examination.finding for check, examination in verdict.examined}

    def _entry(self, data):
        return Entry(Kind.FILE, self._store.add_bytes(data), 0o644, len(data))
