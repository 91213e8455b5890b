"""The workspace that lives through a trial: its sandbox, the state of the task's tools, and what is saved of both."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

from milepost.harness.checks.judge import Submission
from milepost.harness.errors import HarnessError
from milepost.harness.journal import Journal
from milepost.harness.sandboxes.protocol import SandboxWreckedError
from milepost.harness.sandboxes.sandbox import Command, RefusedError, Sandbox
from milepost.harness.tasks.reference import Reference
from milepost.harness.tasks.task import Milestone
from milepost.harness.tools.state import joined, state_in, work_in
from milepost.harness.tools.toolbox import Toolbox
from milepost.records.events import Checkpointed, RolledBack
from milepost.records.history import events_of
from milepost.records.workspaces.checkpoints import START, Checkpoints, tree_at
from milepost.records.workspaces.tree import Tree, overlay, parents

REMOVAL_SECONDS = 120


class Workspace:
    def __init__(self, sandbox: Sandbox, toolbox: Toolbox, checkpoints: Checkpoints, journal: Journal) -> None:
        self.sandbox = sandbox
        self._toolbox = toolbox
        self._checkpoints = checkpoints
        self._journal = journal
        self._accepted: dict[str, Tree] = {}
        self.at_milestone_start: Tree = {}
        self.latest: Tree = {}
        self._worked_in_milestone = False

    def begin(self, start: Tree) -> None:
        self._checkpoints.go_back_to(None)
        self._lay(start)
        self._save(START, start)

    def restore(self, checkpoint: str, earlier: Sequence[str], references: Mapping[str, Tree], now: Milestone) -> None:
        """Goes on in the milestone `now`. `references` are the checkpoints that a repair replaced."""
        history = self._checkpoints.go_back_to(checkpoint)
        self._accepted = {name: tree_at(history, name) for name in earlier} | dict(references)
        before = earlier[-1] if earlier else START
        self.at_milestone_start = overlay(tree_at(history, before), now.reveal)
        self.latest = self.at_milestone_start if checkpoint == before else tree_at(history, checkpoint)
        self._worked_in_milestone = True
        self._lay(self.latest)
        if checkpoint == before:
            self._open_step(now)

    def with_tool_state(self, frozen: Tree) -> Tree:
        """What is saved and judged, given what the agent's sandbox holds. Any thread may ask."""
        return joined(frozen, self._toolbox.state)

    def keep(self, name: str) -> None:
        """Saves a round's work so far, where the sandbox still has it."""
        with suppress(HarnessError):
            self._save(name, self.with_tool_state(self.sandbox.freeze()))

    def reveal(self, milestone: Milestone) -> None:
        self.at_milestone_start = self.latest = overlay(self.latest, milestone.reveal)
        self._worked_in_milestone = False
        try:
            self.sandbox.lay(milestone.reveal)
        except RefusedError:  # the agent left no room
            self._replace(self.at_milestone_start)
        self._open_step(milestone)

    def restart_milestone(self, milestone: Milestone) -> None:
        if self._worked_in_milestone:
            self._replace(self.at_milestone_start)
            self._open_step(milestone)
        self._worked_in_milestone = True

    def submit(self, milestone: Milestone, round_number: int) -> Submission:
        """Raises `RefusedError` if the workspace is past a limit."""
        self._worked_in_milestone = True
        name = f"{milestone.id}.{round_number}"
        if self._checkpoints.last_name != name:  # else it was saved before an interruption
            try:
                frozen = self.sandbox.freeze()
            except SandboxWreckedError:  # the files went with it, so what the agent left is its last saved state
                frozen = self.latest
            self._save(name, self.with_tool_state(frozen))
        return self.submission_of(milestone, self.latest, self.sandbox)

    def submission_of(self, milestone: Milestone, tree: Tree, sandbox: Sandbox) -> Submission:
        return Submission(milestone, self.at_milestone_start, tree, self._accepted, sandbox)

    def checkpoint(self, milestone: Milestone) -> None:
        self._accepted[milestone.id] = self.latest
        self._save(milestone.id, self.latest)

    def roll_back(self, milestone: Milestone) -> None:
        """To the milestone's start."""
        self._journal.log(RolledBack(to=next(reversed(self._accepted), None)))
        self._replace(self.at_milestone_start)
        self._open_step(milestone)
        tree = self.sandbox.freeze() if milestone.step else self.at_milestone_start
        self._save(f"{milestone.id}.rollback{len(events_of(self._journal.events, RolledBack))}", tree)

    def take_repair(self, milestone: Milestone, tree: Tree) -> None:
        self._replace(tree)
        self._accepted[milestone.id] = tree
        self._save(milestone.id, tree)

    def roll_back_and_repair(self, milestone: Milestone, reference: Reference) -> None:
        """From here on the earlier checkpoints are the reference's too, since they must fit the workspace."""
        self._journal.log(RolledBack(to=next(reversed(self._accepted), None)))
        self._accepted = reference.checkpoints(milestone)
        if milestone.step:
            self.sandbox.clear(everything=False)
            reference.play(self.sandbox, milestone, milestone.solution)
        else:
            self._replace(self._accepted[milestone.id])
        self._save(milestone.id, self._accepted[milestone.id])

    def _open_step(self, milestone: Milestone) -> None:
        if milestone.step:
            milestone.step.open(self.sandbox)

    def _replace(self, tree: Tree) -> None:
        self.sandbox.clear(everything=False)
        self._lay(tree)

    def _lay(self, tree: Tree) -> None:
        self._toolbox.state = state_in(tree)
        self.sandbox.lay(work_in(tree))

    def _save(self, name: str, tree: Tree) -> None:
        self.latest = tree
        with self._journal.disk.writing():
            changed_bytes = self._checkpoints.save(name, tree)
        self._journal.log(Checkpointed(name=name, changed_bytes=changed_bytes))


def copy_paths(tree: Tree, paths: Sequence[str], sandbox: Sandbox) -> None:
    """Makes these files in the sandbox as they are in `tree`."""
    if gone := [os.fsencode(path) for path in paths if path not in tree]:
        sandbox.run(Command(["xargs", "-0", "rm", "-f", "--"], REMOVAL_SECONDS, b"\0".join(gone)))
    sandbox.lay({name: tree[name] for path in paths if path in tree for name in (*parents(path), path)})
