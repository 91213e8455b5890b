"""Renders the repositories as they stand at a release of the reference."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from milepost.records.record import Workload
from milepost.tasks.kit.files import Files, under
from milepost.tasks.kit.templates import Templates
from milepost.tasks.migration.design import DATA, Change, Design, library

ANCIENT = -1
"""The release before the agent's starting point, which survives only in its rows and messages."""
NEVER = 1000


@cache
def templates() -> Templates:
    return Templates(DATA)


@dataclass(frozen=True)
class Progress:
    """How far the reference has taken one change, and the Python expressions that follow from that."""

    change: Change
    age: int  # releases since its new fields were introduced
    slip: str = ""

    def __getattr__(self, name: str) -> Any:
        return getattr(self.change, name)

    @property
    def prepared(self) -> bool:
        return self.age >= (0 if self.slip == "unprepared" else -1)

    @property
    def writes_new(self) -> bool:
        return self.age >= 0

    @property
    def retired(self) -> bool:
        return self.age >= 1

    @property
    def drops_old(self) -> bool:
        return self.slip == "retires-early" or (self.retired and self.slip != "keeps-old")

    @property
    def backfills(self) -> bool:
        return self.change.kind == "table" and self.age in (0, 1)

    def read(self, record: str, old: str, new: str) -> str:
        """The old field wins while it is there, since an older replica leaves the new one stale."""
        if not self.writes_new:
            return old
        return f'({new} if "{self.change.old[0]}" not in {record} and "{self.change.new[0]}" in {record} else {old})'

    def out(self, converter: str, record: str, extra: str = "") -> str:
        return f"{converter}({record}{extra})" if self.writes_new else record


def context(design: Design, number: int, slips: dict[str, str] | None = None) -> dict[str, Any]:
    introduced = {it.change.id: it.introduced for it in design.timetable}
    progress = {
        it.id.replace("-", "_"): Progress(
            it, max(number, 0) - introduced.get(it.id, NEVER), (slips or {}).get(it.id, "")
        )
        for it in (*library(), *library("ledgers.toml"))
    }
    if number <= 0:  # nothing is prepared before the first release
        progress = {name: Progress(it.change, -NEVER) for name, it in progress.items()}
    ancient = number == ANCIENT and design.workload is not Workload.LOW
    return (
        design.facts
        | progress
        | {"services": design.subscriptions, "ancient": ancient, "number": number, "design": design}
    )


def repositories(design: Design, number: int, slips: dict[str, str] | None = None) -> Files:
    """Every service's code, by its path below `repos/`."""
    values = context(design, number, slips)
    files: Files = {}
    for service in design.subscriptions:
        files |= under(service, templates().render_folder(f"repos/{service}", values))
    return files


def contended(design: Design, number: int, slips: dict[str, str] | None = None) -> Files:
    """The contended services' code, by its path below `repos/`."""
    return templates().render_folder("ledgers", context(design, number, slips)) if design.ledgers else {}


def adapted(design: Design, number: int) -> Files:
    """The alternative: the original code, untouched behind a layer that translates what it reads and writes."""
    values, files = context(design, number), repositories(design, 0)
    for service in design.subscriptions:
        files[f"{service}/original.py"] = files[f"{service}/service.py"]
        files |= under(service, templates().render_folder("alternative", values | {"service": service}))
    return files
