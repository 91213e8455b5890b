"""The workspace that lives through a trial: its sandbox, and its saved states."""

from milepost.harness.checks.judge import Submission
from milepost.harness.journal import Journal
from milepost.harness.sandboxes.protocol import SandboxWreckedError
from milepost.harness.sandboxes.sandbox import RefusedError, Sandbox
from milepost.harness.tasks.task import Milestone
from milepost.harness.workspaces.checkpoints import START, Checkpoints
from milepost.harness.workspaces.tree import Tree, overlay
from milepost.records.events import Checkpointed, RolledBack


class Workspace:
    def __init__(self, sandbox: Sandbox, checkpoints: Checkpoints, journal: Journal, start: Tree) -> None:
        self.sandbox = sandbox
        self._checkpoints = checkpoints
        self._journal = journal
        self._accepted: dict[str, Tree] = {}
        self._at_milestone_start = self._latest = start
        self._judged_in_milestone = False
        sandbox.lay(start)
        self._save(START, start)

    def reveal(self, milestone: Milestone) -> None:
        self._at_milestone_start = self._latest = overlay(self._latest, milestone.reveal)
        self._judged_in_milestone = False
        try:
            self.sandbox.lay(milestone.reveal)
        except RefusedError:  # the agent left no room
            self._replace(self._at_milestone_start)

    def restart_milestone(self) -> None:
        if self._judged_in_milestone:
            self._replace(self._at_milestone_start)

    def submit(self, milestone: Milestone, round_number: int) -> Submission:
        """Raises `RefusedError` if the workspace is past a limit."""
        self._judged_in_milestone = True
        try:
            frozen = self.sandbox.freeze()
        except SandboxWreckedError:  # the files went with it, so what the agent left is its last saved state
            frozen = self._latest
        self._save(f"{milestone.id}.{round_number}", frozen)
        return Submission(milestone, self._at_milestone_start, frozen, self._accepted)

    def checkpoint(self, milestone: Milestone) -> None:
        self._accepted[milestone.id] = self._latest
        self._save(milestone.id, self._latest)

    def roll_back_and_repair(self, milestone: Milestone, references: dict[str, Tree]) -> None:
        """From here on the earlier checkpoints are the reference's too, since they must fit the workspace."""
        self._journal.log(RolledBack(to=next(reversed(self._accepted), None)))
        self._accepted = references
        self._replace(references[milestone.id])
        self._save(milestone.id, references[milestone.id])

    def _replace(self, tree: Tree) -> None:
        self.sandbox.clear(everything=False)
        self.sandbox.lay(tree)

    def _save(self, name: str, tree: Tree) -> None:
        self._latest = tree
        self._journal.log(Checkpointed(name=name, changed_bytes=self._checkpoints.save(name, tree)))
