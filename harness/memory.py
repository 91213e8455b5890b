"""What an agent knows, saved beside its workspace so that both go back to the same moment."""

import json
import shutil
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from milepost.harness.agents.protocol import Agent, Remembering
from milepost.harness.errors import HarnessError
from milepost.harness.journal import Journal
from milepost.harness.sandboxes.sandbox import RefusedError, Sandbox
from milepost.records.drafts import write_whole
from milepost.records.events import Checkpointed, LoggedEvent
from milepost.records.history import events_of
from milepost.records.run_folder import MEMORY
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import Entry, Kind, Tree

MAX_HOME_BYTES = 256 * 1024**2


class Memory:
    """It holds the last two, since the newer counts only once its checkpoint is in the events."""

    def __init__(self, agent: Agent, sandbox: Sandbox | None, journal: Journal) -> None:
        """`sandbox` is given for an agent that lives there, and so keeps what it knows in its home folder."""
        self._agent = agent if isinstance(agent, Remembering) else None
        self._sandbox = sandbox
        self._journal = journal
        self._folder = journal.folder / MEMORY
        self._store = Store(self._folder, guard=journal.disk.writing)
        self._last_files: set[str] = set()

    def save(self, checkpoint: str) -> None:
        state, home = self._agent.remember() if self._agent else None, self._freeze_home()
        if state is None and not home and not self._last_files:
            return
        files = {f"{checkpoint}.json", *(entry.content for entry in home.values() if entry.kind is Kind.FILE)}
        text = json.dumps({"schema_version": 1, "state": state, "home": home})
        with self._journal.disk.writing():
            self._folder.mkdir(exist_ok=True)
            write_whole(self._folder / f"{checkpoint}.json", self._journal.without_keys(text))
            for file in self._folder.iterdir():
                if file.name not in files and file.name not in self._last_files:
                    file.unlink()
        self._last_files = files

    def restore(self, log: Sequence[LoggedEvent]) -> bool:
        """Gives whether the agent knows the earlier milestones again."""
        names = (f"{saved.name}.json" for saved in reversed(events_of(log, Checkpointed)))
        if not (name := next((name for name in names if (self._folder / name).exists()), None)):
            return False
        try:
            saved = json.loads((self._folder / name).read_bytes())
            if saved["schema_version"] != 1:
                raise HarnessError(f"{self._folder / name}: a newer Milepost wrote it. Upgrade.")
            state, home = saved["state"], msgspec.convert(saved["home"], dict[str, Entry])
        except (ValueError, KeyError, TypeError) as error:
            raise HarnessError(f"{self._folder / name} is damaged ({error}). Remove it to go on without it.") from None
        self._last_files = {name, *(entry.content for entry in home.values())}
        if self._sandbox:
            with suppress(RefusedError):  # it had filled its disk
                self._sandbox.lay_home(home, self._store)
        return bool(self._agent and state is not None and self._agent.recall(state))

    def _freeze_home(self) -> Tree:
        """If the sandbox has gone, saving the workspace finds out why."""
        if self._sandbox:
            with suppress(HarnessError):
                return self._sandbox.freeze_home(self._store, MAX_HOME_BYTES)
        return {}


def forget(journal: Journal) -> None:
    """Once a trial has an outcome nothing will resume it, and a conversation may hold secrets."""
    shutil.rmtree(journal.folder / MEMORY, ignore_errors=True)
