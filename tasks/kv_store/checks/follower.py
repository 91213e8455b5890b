"""A second store, in a process of its own, that reads a writer's disk."""

from milepost.tasks.kv_store.checks.disk import CHANGES
from milepost.tasks.kv_store.checks.model import Call
from milepost.tasks.kv_store.checks.session import Session


class Follower:
    """Only the latest can be used, and only until the writer loses power."""

    def __init__(self, writer: Session) -> None:
        remote = writer.remote.second
        assert remote is not None
        if not remote.is_running:
            remote.restart()
        self._writer = writer
        self._session = Session(remote, writer.plan, f"{writer.topic}, as a follower sees it")
        self._session.watch = self._forbid_changes
        self.session.open(follow=True)

    @property
    def session(self) -> Session:
        """Holds the follower to what the writer would answer now."""
        self._session.disk, self._session.model = self._writer.disk, self._writer.model
        return self._session

    def _forbid_changes(self, call: Call, method: str) -> None:
        if method in CHANGES:
            raise self._session.rejection(f"`{call[0]}` called `disk.{method}`")
