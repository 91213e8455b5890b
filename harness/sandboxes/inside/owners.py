"""What a tree does not hold of a whole container's files: owners, folders' modes and special bits."""

from __future__ import annotations

import os
import stat
from contextlib import suppress

from milepost.harness.sandboxes.inside.wire import send

TYPE_CHECKING = False
if TYPE_CHECKING:
    from milepost.harness.sandboxes.inside.wire import Message


def describe(request: Message) -> None:
    """Sends those that differ from what laying a tree gives."""
    for path in request["paths"]:
        with suppress(OSError):
            facts = os.lstat(f"/{path}")
            mode = stat.S_IMODE(facts.st_mode)
            usual = mode == 0o755 if stat.S_ISDIR(facts.st_mode) else mode <= 0o777
            if facts.st_uid or facts.st_gid or not usual:
                send({"path": path, "owner": [facts.st_uid, facts.st_gid, mode]}, more=True)


def give_back(request: Message) -> None:
    for path, (uid, gid, mode) in request["owners"].items():
        with suppress(FileNotFoundError):
            os.lchown(f"/{path}", uid, gid)
            if not os.path.islink(f"/{path}"):
                os.chmod(f"/{path}", mode)
