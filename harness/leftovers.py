"""Removes what a run that was killed left behind."""

from contextlib import closing
from dataclasses import astuple, dataclass
from pathlib import Path

from milepost.harness.owner import Owner
from milepost.harness.sandboxes.protocol import UnavailableError
from milepost.records.drafts import DRAFT
from milepost.records.run_folder import ATTACH_FILE, OBJECTS, PRESENCE_FILE, TRIALS, WAITING_PREFIX
from milepost.records.workspaces.store import PARTIAL

_HALF_DONE = (
    *(PRESENCE_FILE, f"{WAITING_PREFIX}*", ".*.new", f"{OBJECTS}/{PARTIAL}*"),
    *(f"{TRIALS}/*/{pattern}" for pattern in (ATTACH_FILE, f"*{DRAFT}", f"*/*{DRAFT}")),
)


@dataclass(frozen=True)
class Swept:
    containers: int = 0
    folders: int = 0
    files: int = 0
    doubts: tuple[str, ...] = ()  # why containers may be left

    def __add__(self, other: "Swept") -> "Swept":
        return Swept(*(ours + theirs for ours, theirs in zip(astuple(self), astuple(other), strict=True)))


def sweep_machine(owner: Owner, sandbox: str | None) -> Swept:
    """Only while none of the run's trials is going."""
    folders = owner.remove_folders()
    try:
        return Swept(_remove_containers(owner) if sandbox == "docker" else 0, folders)
    except UnavailableError as error:
        return Swept(0, folders, doubts=(str(error),))


def sweep_run_folder(run: Path) -> int:
    """Gives the number of files removed. No record rests on one of them."""
    found = [path for pattern in _HALF_DONE for path in run.glob(pattern)]
    for path in found:
        path.unlink()
    return len(found)


def _remove_containers(owner: Owner) -> int:
    from milepost.harness.sandboxes.engine import connect, remove_containers

    with closing(connect()) as client:
        return remove_containers(client, owner.name)
