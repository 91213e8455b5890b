"""Leads a release by a schedule, with a lead's habits or without some of them."""

from copy import copy

from milepost.tasks.coordination.checks import patches
from milepost.tasks.coordination.checks.project import Project
from milepost.tasks.coordination.design import Release
from milepost.tasks.coordination.scheduling import Schedule
from milepost.tasks.kit.tool_state import Call

LAPSES = (
    "trusts-the-board",
    "forgets-old-readers",
    "merges-a-wrong-patch",
    "trusts-a-fix",
    "merges-every-file",
    "minds-only-ownership",
    "leaves-numbers-clashing",
    "does-one-at-a-time",
)


class Lead:
    """`project` is as the release begins. It is left alone, and `after` is what becomes of it."""

    def __init__(self, project: Project, release: Release, schedule: Schedule, *lapses: str) -> None:
        self.after = copy(project)
        vars(self.after).update({name: copy(value) for name, value in vars(project).items()})
        self.calls: list[Call] = []
        self._release, self._lapses = release, lapses
        self._done: set[str] = set()
        self._worker_of = dict(schedule.queues)
        self._queue = [it for it in self._worker_of if it in release.items or "forgets-old-readers" not in lapses]
        while self._queue or self.after.at_work:
            self._start_what_can_start()
            for item in self._call("wait")["delivered"]:
                self._take(item)

    def _call(self, tool: str, **arguments: object) -> patches.Record:
        self.calls.append((tool, arguments))
        return self.after.perform((tool, arguments))

    def _start_what_can_start(self) -> None:
        heads = {self._worker_of[item]: item for item in reversed(self._queue)}
        for worker, item in sorted(heads.items()):
            declared = self._release.items.get(item, {}).get("after", ())
            needs = declared if "trusts-the-board" in self._lapses else self._release.jobs[item].needs
            waits = "does-one-at-a-time" in self._lapses and self.after.at_work
            is_free = worker not in self.after.at_work and self.after.hour >= self._release.arrives[worker]
            if is_free and not waits and self._done.issuperset(needs):
                self._queue.remove(item)
                self._call("assign", item=item, worker=worker)

    def _take(self, item: str) -> None:
        work, patch = self.after.items[item], self.after.patch_for(item)
        is_trusted = "merges-a-wrong-patch" in self._lapses or (
            "trusts-a-fix" in self._lapses and self.after.tries[item] > 1
        )
        if patch["is_wrong"] and not is_trusted:
            self._call("assign", item=item, worker=self._worker_of[item])
            return
        unwanted = patch["strays"]
        if "minds-only-ownership" in self._lapses:
            unwanted = [path for path in unwanted if patches.owner_of(path) != work["team"]]
        if "merges-every-file" in self._lapses:
            unwanted = []
        conflicting = [path for path, base in patch["base"].items() if base != self.after.main.get(path)]
        self._call("merge", item=item, leave_out=sorted({*unwanted, *conflicting}))
        self._done.add(item)
        numbers = patches.migration_numbers(self.after.main)
        if len(set(numbers)) < len(numbers) and "leaves-numbers-clashing" not in self._lapses:
            self._call(
                "renumber", path=patches.migration_of(work["quantity"], self.after.main), number=max(numbers) + 1
            )
